#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| ccgm::fuzz::record(text));
