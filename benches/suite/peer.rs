//! The OpenCL runtimes. Each runs in a child process, since each brings its own LLVM and workers.
//!
//! The child greets with its version, then answers each line with one: a kernel's name loads and
//! checks it, and a number runs it that often and gives the nanoseconds.

use std::env;
use std::io::{BufRead, BufReader, Write, stdin};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use crate::Result;
use crate::opencl::Runtime;
use crate::options::case_named;
use crate::timing::{Runs, time};
use crate::workload::{Case, Size};

/// The first argument of a child.
pub const SERVE: &str = "--serve-opencl";

const VENDORS: &str = "etc/OpenCL/vendors";
const POCL_METHOD: &str = "POCL_WORK_GROUP_METHOD";

/// A runtime, in each of the ways to run it that may be its best.
pub struct Peer {
    pub name: &'static str,
    pub version: String,
    processes: Vec<Process>,
}

/// Starts the runtimes that are installed, and says which are not.
pub fn start_all(size: Size) -> Result<Vec<Peer>> {
    let prefixes = prefixes()?;
    let mut peers = Vec::new();
    for (name, methods) in [("intel", &[None][..]), ("pocl", &[None, Some("cbs")])] {
        let found = prefixes.iter().find_map(|prefix| {
            let mut drivers = entries(&prefix.join(VENDORS));
            let is_peer = |file: &std::ffi::OsStr| file.to_string_lossy().contains(name);
            Some((
                prefix,
                drivers.find(|path| path.file_name().is_some_and(is_peer))?,
            ))
        });
        let Some((prefix, driver)) = found else {
            println!("{name}: absent; run benches/suite/install-peers.sh, or set `OPENCL_PEERS`");
            continue;
        };
        let mut peer = Peer {
            name,
            version: String::new(),
            processes: Vec::new(),
        };
        for method in methods {
            let mut command = Command::new(env::current_exe()?);
            command
                .arg(SERVE)
                .args((size == Size::Small).then_some("--small"));
            // With these the child sees that one runtime, and none of the system's.
            command
                .env("OCL_ICD_VENDORS", &driver)
                .env_remove("OCL_ICD_FILENAMES");
            command.env("OPENCL_DYLIB_PATH", prefix.join("lib/libOpenCL.so.1"));
            command
                .env_remove(POCL_METHOD)
                .envs(method.map(|method| (POCL_METHOD, method)));
            let mut process = Process::start(name, command)?;
            peer.version = process.answer()?;
            peer.processes.push(process);
        }
        println!("{name}: version {}, in {}", peer.version, prefix.display());
        peers.push(peer);
    }
    Ok(peers)
}

fn prefixes() -> Result<Vec<PathBuf>> {
    let within = |folder: &Path| -> Vec<PathBuf> {
        let candidates = [folder.to_owned()].into_iter().chain(entries(folder));
        candidates
            .filter(|prefix| prefix.join(VENDORS).is_dir())
            .collect()
    };
    let Some(list) = env::var_os("OPENCL_PEERS").filter(|list| !list.is_empty()) else {
        return Ok(within(
            &Path::new(env!("CARGO_MANIFEST_DIR")).join(".peers"),
        ));
    };
    let mut prefixes = Vec::new();
    for folder in env::split_paths(&list) {
        let found = within(&folder);
        if found.is_empty() {
            let folder = folder.display();
            return Err(format!("`OPENCL_PEERS` names {folder}, which holds no {VENDORS}").into());
        }
        prefixes.extend(found);
    }
    Ok(prefixes)
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

impl Peer {
    /// Loads and checks the case in each process.
    pub fn load(&mut self, case: &Case) -> Result<Vec<Runs<'_>>> {
        let mut all: Vec<Runs> = Vec::new();
        for process in &mut self.processes {
            process.ask(case.name)?;
            all.push(Box::new(|count| {
                Ok(Duration::from_nanos(
                    process.ask(&count.to_string())?.parse()?,
                ))
            }));
        }
        Ok(all)
    }
}

struct Process {
    name: &'static str,
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Process {
    fn start(name: &'static str, mut command: Command) -> Result<Self> {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let answers = BufReader::new(child.stdout.take().expect("stdout is piped"));
        Ok(Self {
            name,
            child,
            answers,
        })
    }

    fn ask(&mut self, request: &str) -> Result<String> {
        writeln!(
            self.child.stdin.as_ref().expect("stdin is piped"),
            "{request}"
        )?;
        self.answer()
    }

    fn answer(&mut self) -> Result<String> {
        let mut line = String::new();
        if self.answers.read_line(&mut line)? == 0 {
            let (name, status) = (self.name, self.child.wait()?);
            return Err(format!("{name} failed ({status}); `--no-peers` leaves it out").into());
        }
        Ok(line.trim().to_owned())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Waiting closes the child's input, which ends it.
        let _ = self.child.wait();
    }
}

/// The child's side.
pub fn serve(size: Size) -> Result<()> {
    let runtime = Runtime::open().map_err(|error| format!("OpenCL did not start: {error}"))?;
    println!("{}", runtime.version);
    let mut current = None;
    for request in stdin().lines() {
        let request = request?;
        if let Ok(count) = request.parse() {
            let loaded: &crate::opencl::Loaded = current.as_ref().ok_or("no kernel is loaded")?;
            println!("{}", time(count, || loaded.run())?.as_nanos());
            continue;
        }
        let case = case_named(&request)?;
        let problem = (case.problem)(size);
        let expected = case.expected(&problem);
        let (loaded, output) = runtime.first_run(case, problem)?;
        let verdict = case.fused_tolerance.check(&output, &expected);
        verdict.map_err(|wrong| format!("{request} on OpenCL: {wrong}"))?;
        current = Some(loaded);
        println!("right");
    }
    Ok(())
}
