//! The policy as Kubewarden's guest: its entry points, and its calls to the host.

#[cfg(target_arch = "wasm32")]
mod entry_points;
#[cfg(target_arch = "wasm32")]
mod host_call;
#[cfg(any(target_arch = "wasm32", test))]
mod host_error;
#[cfg(target_arch = "wasm32")]
mod kubewarden;
