//! Compiles a module once, and calls it in a fresh instance each time.

use std::cell::Cell;
use std::error::Error;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result};
use wapc::{HostCallback, ModuleState, WapcHost, WebAssemblyEngineProvider};
use wasmtime_provider::wasmtime::{Cache, CacheConfig, Config, Engine, ProfilingStrategy};
use wasmtime_provider::{
    EpochDeadlines, ResourceLimits, WasmtimeEngineProvider, WasmtimeEngineProviderBuilder,
    WasmtimeEngineProviderPre,
};

use crate::{Metadata, wasm};

/// The cap that Kubewarden sets by default after 1.36.
const MAX_MEMORY: usize = 256 << 20;
const PAGE_SIZE: usize = 64 << 10;
const TICK: Duration = Duration::from_secs(1);

/// A compiled waPC module. Clones share the code.
#[derive(Clone)]
pub struct Module {
    compiled: Arc<WasmtimeEngineProviderPre>,
    metadata: Option<Arc<Metadata>>,
}

/// What one instance returned and used.
pub(crate) struct Invocation {
    pub reply: Result<Vec<u8>, String>,
    pub elapsed: Duration,
    pub peak_memory: Option<usize>,
}

impl Module {
    /// Compiles the file, or takes the code from wasmtime's cache.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let loaded = fs::read(path).map_err(Into::into);
        loaded
            .and_then(|wasm| Self::new(&wasm))
            .with_context(|| format!("cannot load {}", path.display()))
    }

    /// Compiles a module from its bytes.
    pub fn new(wasm: &[u8]) -> Result<Self> {
        let measured = wasm::reporting_memory(wasm)?;
        let compiled = WasmtimeEngineProviderBuilder::new()
            .engine(ticking_engine()?)
            .module_bytes(&measured)
            .enable_resource_limits(ResourceLimits {
                max_memory_size: Some(MAX_MEMORY),
                max_table_elements: None,
            })
            .build_pre()?;
        Ok(Self {
            compiled: Arc::new(compiled),
            metadata: Metadata::of_module(wasm)?.map(Arc::new),
        })
    }

    /// What `annotate` stored in the module.
    pub fn metadata(&self) -> Option<&Metadata> {
        self.metadata.as_deref()
    }

    pub(crate) fn run(
        &self,
        function: &str,
        payload: &[u8],
        ticks: u64,
        host: Box<HostCallback>,
    ) -> Result<Invocation> {
        let started = Instant::now();
        let pages = Rc::new(Cell::new(0));
        let provider = self.compiled.rehydrate(Some(EpochDeadlines {
            wapc_init: ticks,
            wapc_func: ticks,
        }))?;
        let measured = Measured {
            provider,
            pages: Rc::clone(&pages),
        };
        let reply = WapcHost::new(Box::new(measured), Some(host))?.call(function, payload);
        Ok(Invocation {
            reply: reply.map_err(|error| error.to_string()),
            elapsed: started.elapsed(),
            peak_memory: (pages.get() > 0).then(|| pages.get() * PAGE_SIZE),
        })
    }
}

/// An engine whose epoch advances each second, as policy-server's does, until it is dropped.
fn ticking_engine() -> Result<Engine> {
    let mut config = Config::new();
    // Without a cache directory to write to, loading is only slower.
    let cache = Cache::new(CacheConfig::new()).ok();
    config.epoch_interruption(true).cache(cache);
    // Lets Linux's perf name the module's functions.
    if env::var_os("INLAY_PERF_MAP").is_some() {
        config.profiler(ProfilingStrategy::PerfMap);
    }
    let engine = Engine::new(&config).map_err(anyhow::Error::msg)?;
    let weak = engine.weak();
    thread::spawn(move || {
        loop {
            thread::sleep(TICK);
            let Some(engine) = weak.upgrade() else { break };
            engine.increment_epoch();
        }
    });
    Ok(engine)
}

/// Keeps the number that [`wasm::reporting_memory`] makes the entry point return.
struct Measured {
    provider: WasmtimeEngineProvider,
    pages: Rc<Cell<usize>>,
}

type ProviderResult<T> = Result<T, Box<dyn Error + Send + Sync>>;

impl WebAssemblyEngineProvider for Measured {
    fn init(&mut self, host: Arc<ModuleState>) -> ProviderResult<()> {
        self.provider.init(host)
    }

    fn call(&mut self, function_length: i32, payload_length: i32) -> ProviderResult<i32> {
        let pages = self.provider.call(function_length, payload_length)?;
        self.pages.set(pages.try_into()?);
        Ok(pages)
    }

    fn replace(&mut self, module: &[u8]) -> ProviderResult<()> {
        self.provider.replace(module)
    }
}
