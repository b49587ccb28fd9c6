//! One requirement of a selector.

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Requirement {
    pub key: String,
    pub test: Test,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Test {
    In(Vec<String>),
    NotIn(Vec<String>),
    Exists,
    DoesNotExist,
    GreaterThan(i64),
    LessThan(i64),
}

impl Test {
    pub fn values(&self) -> &[String] {
        match self {
            Self::In(values) | Self::NotIn(values) => values,
            _ => &[],
        }
    }

    pub fn passes(&self, value: Option<&str>) -> bool {
        let listed = || self.values().iter().any(|each| Some(&**each) == value);
        let number = || value.and_then(|value| value.parse::<i64>().ok());
        match self {
            Self::In(_) => listed(),
            Self::NotIn(_) => !listed(),
            Self::Exists => value.is_some(),
            Self::DoesNotExist => value.is_none(),
            Self::GreaterThan(bound) => number().is_some_and(|number| number > *bound),
            Self::LessThan(bound) => number().is_some_and(|number| number < *bound),
        }
    }
}
