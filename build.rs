//! Prepares the data that is built into the binary, and says how the binary is linked.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const COLLECTION: [&str; 3] = ["modules", "presets", "docs/preset-descriptions.json"];

fn main() -> io::Result<()> {
    if let Some(glibc) = runs_on_glibc() {
        link_for_a_quick_start(glibc);
    }
    // `include_bytes!` alone would notice neither a new file nor a run bit.
    let mut rows = String::new();
    for part in COLLECTION {
        println!("cargo::rerun-if-changed={part}");
        list(Path::new(part), &mut rows)?;
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("collection.rs"), format!("&[\n{rows}]\n"))?;
    // The tables of these two crates hold thousands of pointers, which the loader would have to
    // relocate each time that a hook starts. Text holds none.
    fs::write(out.join("emoji.txt"), short_codes())?;
    fs::write(out.join("media-types.txt"), media_types())
}

/// Most of a hook's time passes in the loader.
fn link_for_a_quick_start(glibc: (u32, u32)) {
    // It reads every relocation. Packed, they are 2% of the size.
    if glibc >= (2, 36) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
    // With the unwinder built in, it has one library fewer to open.
    let unwinder = output_of("cc", "-print-file-name=libgcc_eh.a");
    if unwinder.is_some_and(|path| Path::new(path.trim()).is_absolute()) {
        println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");
    }
}

fn output_of(program: &str, argument: &str) -> Option<String> {
    String::from_utf8(Command::new(program).arg(argument).output().ok()?.stdout).ok()
}

/// This machine's version of glibc, unless the binary is meant for another machine, as a wheel is.
fn runs_on_glibc() -> Option<(u32, u32)> {
    if env::var("HOST") != env::var("TARGET") || env::var_os("RUSTC_LINKER").is_some() {
        return None;
    }
    let answer = output_of("getconf", "GNU_LIBC_VERSION")?;
    let (major, minor) = answer.strip_prefix("glibc ")?.split_once('.')?;
    Some((major.parse().ok()?, minor.trim().parse().ok()?))
}

/// One line for each short code, with its emoji after a space.
fn short_codes() -> String {
    emojis::iter()
        .flat_map(|emoji| emoji.shortcodes().map(move |code| format!("{code} {emoji}\n")))
        .collect()
}

/// One line for each extension of a file's name, with its media type after a space.
fn media_types() -> String {
    let extensions = mime_guess::get_extensions("*", "*").unwrap_or_default().iter();
    let known = extensions.filter_map(|name| Some((name, mime_guess::from_ext(name).first()?)));
    known.map(|(name, media_type)| format!("{name} {media_type}\n")).collect()
}

/// Adds `(path, executable, bytes)` for each file at or below `path`.
fn list(path: &Path, rows: &mut String) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    if metadata.is_dir() {
        let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
        let mut children = entries.collect::<io::Result<Vec<_>>>()?;
        children.sort();
        return children.iter().try_for_each(|child| list(child, rows));
    }
    let executable = metadata.permissions().mode() & 0o111 != 0;
    let bytes = format!(r#"include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/", {path:?}))"#);
    rows.push_str(&format!("({path:?}, {executable}, {bytes}),\n"));
    Ok(())
}
