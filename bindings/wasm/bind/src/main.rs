//! `bind MODULE FOLDER PRESET` writes `engine.js`, its types and `engine.xz` to the folder.
//!
//! The wasm is packed here because xz makes it over a quarter smaller than gzip, which is all that many hosts offer.

use std::fs::{self, File};
use std::io::Write;

use lzma_rust2::{CheckType, XzOptions, XzWriter};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, module, folder, preset] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: bind MODULE FOLDER PRESET".into());
    };
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).out_name("engine").web(true)?.typescript(true).omit_default_module_path(true);
    bindgen.demangle(false).remove_name_section(true).remove_producers_section(true).generate(folder)?;

    let options = XzOptions { check_type: CheckType::Crc32, ..XzOptions::with_preset(preset.parse()?) };
    let mut packer = XzWriter::new(File::create(format!("{folder}/engine.xz"))?, options)?;
    packer.write_all(&fs::read(format!("{folder}/engine_bg.wasm"))?)?;
    Ok(packer.finish().map(drop)?)
}
