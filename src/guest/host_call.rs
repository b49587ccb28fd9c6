//! Makes waPC host calls directly. The waPC library copies a reply in before its size can be
//! checked, and a list from a large cluster can exceed the instance's memory.

#![allow(unsafe_code, reason = "the host's functions take addresses")]

const BINDING: &str = "kubewarden";
const NAMESPACE: &str = "kubernetes";

#[link(wasm_import_module = "wapc")]
unsafe extern "C" {
    fn __host_call(
        binding: *const u8,
        binding_length: usize,
        namespace: *const u8,
        namespace_length: usize,
        operation: *const u8,
        operation_length: usize,
        payload: *const u8,
        payload_length: usize,
    ) -> usize;
    safe fn __host_response_len() -> usize;
    fn __host_response(to: *mut u8);
    safe fn __host_error_len() -> usize;
    fn __host_error(to: *mut u8);
}

pub(super) enum Reply {
    Answer(Vec<u8>),
    /// The size of an answer that was too large to copy from the host.
    TooLarge(usize),
    Error(Vec<u8>),
}

/// Calls one of Kubewarden's Kubernetes operations.
pub(super) fn call(operation: &str, payload: &[u8], most_bytes: usize) -> Reply {
    // SAFETY: the host only reads the four slices, which outlive the call.
    let status = unsafe {
        __host_call(
            BINDING.as_ptr(),
            BINDING.len(),
            NAMESPACE.as_ptr(),
            NAMESPACE.len(),
            operation.as_ptr(),
            operation.len(),
            payload.as_ptr(),
            payload.len(),
        )
    };
    if status != 1 {
        // SAFETY: the host writes as many bytes as it has announced.
        return Reply::Error(unsafe { receive(__host_error_len(), __host_error) });
    }
    match __host_response_len() {
        size if size > most_bytes => Reply::TooLarge(size),
        // SAFETY: as above.
        size => Reply::Answer(unsafe { receive(size, __host_response) }),
    }
}

/// # Safety
///
/// `write` must write exactly `size` bytes.
unsafe fn receive(size: usize, write: unsafe extern "C" fn(*mut u8)) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(size);
    // SAFETY: there is room for `size` bytes, and `write` fills it.
    unsafe {
        write(bytes.as_mut_ptr());
        bytes.set_len(size);
    }
    bytes
}
