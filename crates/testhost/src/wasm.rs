//! Reads and edits the binary form of a module.

use anyhow::{Context, Result};
use wasm_encoder::{
    CustomSection, Encode, ExportKind, ExportSection, Function, RawSection, Section,
};
use wasmparser::{BinaryReader, ExportSectionReader, ExternalKind, Parser, Payload, TypeRef};

const ENTRY_POINT: &str = "__guest_call";

/// The contents of the first custom section called `name`.
pub fn custom_section<'a>(wasm: &'a [u8], name: &str) -> Result<Option<&'a [u8]>> {
    for payload in Parser::new(0).parse_all(wasm) {
        if let Payload::CustomSection(section) = payload?
            && section.name() == name
        {
            return Ok(Some(section.data()));
        }
    }
    Ok(None)
}

/// The module with one more custom section.
pub fn with_custom_section(wasm: &[u8], name: &str, data: &[u8]) -> Vec<u8> {
    let mut module = wasm.to_vec();
    let (name, data) = (name.into(), data.into());
    CustomSection { name, data }.append_to(&mut module);
    module
}

/// The module with its entry point wrapped, to return the pages of linear memory in place of 1.
///
/// waPC takes any number but 0 for success, and linear memory never shrinks, so this is the
/// peak of the call. The provider keeps its store private, which rules out asking wasmtime.
pub fn reporting_memory(wasm: &[u8]) -> Result<Vec<u8>> {
    let entry = EntryPoint::find(wasm)?;
    let mut module = wasm_encoder::Module::new();
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload?;
        let Some((id, range)) = payload.as_section() else {
            continue;
        };
        let data = wasm.get(range).context("the module is cut short")?;
        let data = match payload {
            Payload::FunctionSection(_) => with_item(data, &entry.signature)?,
            Payload::CodeSectionStart { .. } => with_item(data, &entry.wrapper())?,
            Payload::ExportSection(exports) => {
                module.section(&entry.redirected(exports)?);
                continue;
            }
            // Without its metadata, the annotated module shares the plain one's compiled code.
            Payload::CustomSection(section) if section.name() != "name" => continue,
            _ => data.to_vec(),
        };
        module.section(&RawSection { id, data: &data });
    }
    Ok(module.finish())
}

/// A section's vector with one more item at its end.
fn with_item(vector: &[u8], item: &impl Encode) -> Result<Vec<u8>> {
    let mut reader = BinaryReader::new(vector, 0);
    let mut longer = Vec::new();
    (reader.read_var_u32()? + 1).encode(&mut longer);
    longer.extend(reader.read_bytes(reader.bytes_remaining())?);
    item.encode(&mut longer);
    Ok(longer)
}

struct EntryPoint {
    index: u32,
    signature: u32,
    wrapper_index: u32,
}

impl EntryPoint {
    fn find(wasm: &[u8]) -> Result<Self> {
        let mut signatures = Vec::new();
        let mut index = None;
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        if let TypeRef::Func(signature) = import?.ty {
                            signatures.push(signature);
                        }
                    }
                }
                Payload::FunctionSection(functions) => {
                    signatures.extend(functions.into_iter().collect::<Result<Vec<_>, _>>()?);
                }
                Payload::ExportSection(exports) => {
                    let mut exports = exports.into_iter().flatten();
                    index = exports.find(|e| e.name == ENTRY_POINT).map(|e| e.index);
                }
                _ => {}
            }
        }
        let index = index.with_context(|| format!("not a waPC module: it lacks {ENTRY_POINT}"))?;
        let signature = signatures.get(usize::try_from(index)?);
        Ok(Self {
            index,
            signature: *signature.context("the entry point is not a function")?,
            wrapper_index: signatures.len().try_into()?,
        })
    }

    fn wrapper(&self) -> Function {
        let mut function = Function::new([]);
        let mut code = function.instructions();
        code.local_get(0).local_get(1).call(self.index);
        code.i32_const(0).i32_ne().memory_size(0).i32_mul().end();
        function
    }

    fn redirected(&self, exports: ExportSectionReader) -> Result<ExportSection> {
        let mut section = ExportSection::new();
        for export in exports {
            let export = export?;
            let kind = match export.kind {
                ExternalKind::Func | ExternalKind::FuncExact => ExportKind::Func,
                ExternalKind::Table => ExportKind::Table,
                ExternalKind::Memory => ExportKind::Memory,
                ExternalKind::Global => ExportKind::Global,
                ExternalKind::Tag => ExportKind::Tag,
            };
            let index = match export.name {
                ENTRY_POINT => self.wrapper_index,
                _ => export.index,
            };
            section.export(export.name, kind, index);
        }
        Ok(section)
    }
}
