//! Generates the C header into `OUT_DIR`. A test holds `include/cyanea.h` against it, and `make header` copies it.

use std::path::Path;

use cbindgen::{Builder, Config, DocumentationStyle, Language, Style};

const HANDLES: &str = "Bytes Cancel Completion Config Error Plan Query Reply Result Script Selector Verdict";
const CALLBACKS: &str = "Log Model Release Solver";

fn main() {
    println!("cargo::rerun-if-changed=src/ffi");
    let mut config = Config {
        language: Language::C,
        header: Some(std::fs::read_to_string("src/ffi/opening.h").expect("the header's opening").trim_end().into()),
        include_guard: Some("CYANEA_H".into()),
        no_includes: true,
        sys_includes: vec!["stddef.h".into(), "stdint.h".into()],
        cpp_compat: true,
        usize_is_size_t: true,
        style: Style::Type,
        documentation_style: DocumentationStyle::Doxy,
        line_length: 120,
        ..Config::default()
    };
    for (names, suffix, c_suffix) in [(HANDLES, "Handle", ""), (CALLBACKS, "Callback", "_callback")] {
        for name in names.split(' ') {
            config.export.rename.insert(format!("{name}{suffix}"), format!("cyanea_{}{c_suffix}", name.to_lowercase()));
        }
    }
    let header = Builder::new().with_config(config).with_src("src/ffi/mod.rs").generate().expect("src/ffi parses");
    header.write_to_file(Path::new(&std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR")).join("cyanea.h"));
}
