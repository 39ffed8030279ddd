//! The time from saving a file to reading its fresh page from `ccgm serve`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::measure::{Bench, Job};

/// The server waits this long for more changes before it starts work.
const DEBOUNCE: Duration = Duration::from_millis(25);
const SAVES: usize = 15;

/// The median, less the debounce, for the largest README.
pub(crate) fn save_to_page(bench: &Bench, serve: &Job, root: &Path) -> Result<Duration> {
    let readmes = root
        .join("modules")
        .read_dir()?
        .filter_map(|module| Some(module.ok()?.path().join("README.md")));
    let readme = readmes
        .max_by_key(|path| path.metadata().map_or(0, |file| file.len()))
        .context("no module")?;
    let mut server = bench.command(serve).stdout(Stdio::piped()).spawn()?;
    let mut greeting = String::new();
    BufReader::new(server.stdout.take().context("no output")?).read_line(&mut greeting)?;
    let times = greeting
        .split('/')
        .nth(2)
        .context("the server did not start")
        .and_then(|address| saves(address, &readme));
    server.kill()?;
    server.wait()?;
    let mut times = times?;
    times.sort();
    Ok(times[SAVES / 2].saturating_sub(DEBOUNCE))
}

/// Does what a browser does: waits for the event, then asks for the page.
fn saves(address: &str, readme: &Path) -> Result<Vec<Duration>> {
    let module = readme.parent().and_then(Path::file_name).context("no module")?.display();
    let original = std::fs::read_to_string(readme)?;
    let lines = BufReader::new(get(address, "/__ccgm/events")?).lines().map_while(Result::ok);
    let mut events = lines.filter(|line| line.starts_with("data:"));
    events.next();
    let times = (0..SAVES).map(|save| {
        std::thread::sleep(Duration::from_millis(200));
        let (mark, mut page) = (format!("Saved {save} times."), String::new());
        let start = Instant::now();
        std::fs::write(readme, format!("{original}\n{mark}\n"))?;
        events.next();
        get(address, &format!("/modules/{module}/"))?.read_to_string(&mut page)?;
        ensure!(page.contains(&mark), "the page is stale");
        Ok(start.elapsed())
    });
    let times = times.collect();
    std::fs::write(readme, original)?;
    times
}

fn get(address: &str, path: &str) -> Result<TcpStream> {
    let mut socket = TcpStream::connect(address)?;
    socket.write_all(
        format!("GET {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n").as_bytes(),
    )?;
    Ok(socket)
}
