//! What a watch or a read takes in: one object, a namespace's objects of a kind, or all of them.
//!
//! A scope is a [`Reference`] whose name, and perhaps namespace, may be empty.

use inlay_kubernetes::Reference;

/// Every object of the scope's kind.
pub fn whole_kind(scope: &Reference) -> Reference {
    Reference::new(&scope.api_version, &scope.kind, "", "")
}

/// The scopes that contain this one, from the widest to itself.
pub fn enclosing(scope: &Reference) -> Vec<Reference> {
    let in_namespace = Reference::new(&scope.api_version, &scope.kind, &scope.namespace, "");
    let in_any_namespace = Reference::new(&scope.api_version, &scope.kind, "", &scope.name);
    let mut scopes = vec![whole_kind(scope)];
    for wider in [in_namespace, in_any_namespace, scope.clone()] {
        if !scopes.contains(&wider) {
            scopes.push(wider);
        }
    }
    scopes
}

/// Whether two scopes of one kind can have an object in common.
pub fn overlap(one: &Reference, other: &Reference) -> bool {
    let agree = |one: &str, other: &str| one.is_empty() || other.is_empty() || one == other;
    agree(&one.namespace, &other.namespace) && agree(&one.name, &other.name)
}
