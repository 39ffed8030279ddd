#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| ccgm::fuzz::command_line(text));
