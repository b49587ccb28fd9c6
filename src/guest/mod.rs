//! The policy as Kubewarden's guest: its entry points, its memory, and the host's calls.

#[cfg(any(target_arch = "wasm32", test))]
mod arena;
#[cfg(target_arch = "wasm32")]
mod entry_points;
#[cfg(target_arch = "wasm32")]
mod host_call;
#[cfg(any(target_arch = "wasm32", test))]
mod host_error;
#[cfg(target_arch = "wasm32")]
mod kubewarden;
#[cfg(any(target_arch = "wasm32", test))]
mod memcmp;
