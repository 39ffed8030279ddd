//! Commands that erase a disk.

use crate::base::fs;
use crate::base::shell::{Options, ShellCommand, Word};
use crate::base::text::is_listed;

/// Devices whose names start so hold a file system.
const DISKS: [&str; 12] =
    ["sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "mapper", "md", "dm-", "loop"];
/// Devices that lose nothing when they are written to.
const SINKS: [&str; 10] =
    ["null", "zero", "full", "stdout", "stderr", "fd", "tty", "pts", "shm", "urandom"];

/// `mkfs.ext4` and `newfs_apfs` do, and a project's `mkfs.py` or `newfs_test` does not.
fn makes_file_system(program: &str) -> bool {
    match (program.split_once('.'), program.split_once('_')) {
        (Some(("mkfs", kind)), _) => !matches!(kind, "sh" | "py" | "js" | "rb" | "pl"),
        (_, Some(("newfs", kind))) => matches!(kind, "apfs" | "hfs" | "msdos" | "exfat" | "udf"),
        _ => matches!(program, "mkfs" | "mke2fs" | "newfs"),
    }
}

/// `diskutil` reads its verbs in any letter case, and some of them belong to a group such as `apfs`.
fn diskutil_erases(args: &[Word]) -> bool {
    let mut verbs = args.iter().map(|arg| arg.text.to_lowercase()).filter(|verb| verb != "quiet");
    let Some(verb) = verbs.next() else { return false };
    if is_listed("apfs ap corestorage cs appleraid ar", &verb) {
        let erasing = "delete deletecontainer deletevolume deletevolumegroup erasevolume";
        return verbs.next().is_some_and(|verb| is_listed(erasing, &verb));
    }
    ["erase", "zero", "random", "partition", "splitpartition", "secure", "reformat"]
        .iter()
        .any(|start| verb.starts_with(start))
}

pub(super) fn wipes_disk(command: &ShellCommand) -> bool {
    // The name just below `/dev`.
    let device = |path: &str| {
        let path = fs::normalize(&command.dir.as_deref().unwrap_or("".into()).join(path));
        Some(path.strip_prefix("/dev").ok()?.iter().next()?.to_owned())
    };
    let is_device = |path: &str| device(path).is_some_and(|name| !SINKS.contains(&&*name));
    let is_disk = |file: &Word| {
        device(&file.text).is_some_and(|name| DISKS.iter().any(|disk| name.starts_with(disk)))
    };
    let args = command.args();
    let asks_for_help = || args.iter().any(|arg| matches!(&*arg.text, "--help" | "--version"));
    let mut outputs = args.iter().filter_map(|arg| arg.text.strip_prefix("of="));
    command.writes.iter().any(is_disk)
        || match command.program() {
            program if makes_file_system(program) => !asks_for_help(),
            "dd" | "gdd" | "dcfldd" | "dc3dd" => outputs.any(is_device),
            "shred" | "blkdiscard" => args.iter().any(|arg| is_device(&arg.text)),
            "wipefs" => Options::parse(args, "").has("-a --all") && args.iter().any(is_disk),
            "tee" | "mkswap" => args.iter().any(is_disk),
            "cp" => args.last().is_some_and(is_disk),
            "diskutil" => diskutil_erases(args),
            _ => false,
        }
}
