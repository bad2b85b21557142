//! A process's memory, signals and time. Only Linux answers; elsewhere the files are missing.

use std::fs::{read_dir, read_to_string};
use std::path::PathBuf;

use crate::group_mounts::GroupMount;
use crate::groups::{Limit, group_limits};
use crate::stat::Stat;
use crate::tables::{kilobytes, number, number_in, word};

/// A process, as `/proc` shows it.
#[derive(Clone, Debug)]
pub struct Process(PathBuf, u32);

impl Process {
    pub fn own() -> Self {
        Self("/proc/self".into(), std::process::id())
    }

    pub fn with_id(id: u32) -> Self {
        Self(format!("/proc/{id}").into(), id)
    }

    /// Whether any process has `text` in its `cmdline` or `environ`. `None` without `/proc`.
    pub fn any_has(file: &str, text: &str) -> Option<bool> {
        let all = running()?.into_iter().map(Self::with_id);
        let programs = all.filter(|one| !one.is_dump_child());
        let mut strings = programs.flat_map(|one| one.strings(file)).flatten();
        Some(strings.any(|string| string.contains(text)))
    }

    /// A child that was forked for a dump looks like its program, but starts nothing.
    pub fn is_dump_child(&self) -> bool {
        self.status("Name:").is_some_and(|name| name == "tenure-dump")
    }

    pub fn all() -> impl Iterator<Item = Self> {
        running().into_iter().flatten().map(Self::with_id)
    }

    pub fn id(&self) -> u32 {
        self.1
    }

    pub fn children(&self) -> impl Iterator<Item = Self> {
        Self::all().filter(|other| other.stat().is_some_and(|stat| stat.parent == self.1))
    }

    /// One of its entries in `/proc`.
    pub fn file(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// The first word after `key` in its status.
    pub fn status(&self, key: &str) -> Option<String> {
        word(&self.file("status"), key)
    }

    /// Whether it has a handler for the signal.
    pub fn catches(&self, signal: i32) -> bool {
        self.lists("SigCgt:", signal)
    }

    #[cfg(unix)]
    pub fn signal(&self, signal: rustix::process::Signal) -> std::io::Result<()> {
        let id = rustix::process::Pid::from_raw(self.1 as i32).ok_or(rustix::io::Errno::SRCH)?;
        Ok(rustix::process::kill_process(id, signal)?)
    }

    pub fn ignores(&self, signal: i32) -> bool {
        self.lists("SigIgn:", signal)
    }

    /// Whether the signal was sent to it, and no thread has taken it yet.
    pub fn has_pending(&self, signal: i32) -> bool {
        self.lists("ShdPnd:", signal)
    }

    fn lists(&self, key: &str, signal: i32) -> bool {
        let mask = self.status(key).and_then(|mask| u128::from_str_radix(&mask, 16).ok());
        mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
    }

    /// `None` once it is gone.
    pub fn stat(&self) -> Option<Stat> {
        Stat::parse(&String::from_utf8_lossy(&std::fs::read(self.file("stat")).ok()?))
    }

    /// False if it is known to have ended.
    pub fn may_be_running(&self) -> bool {
        !cfg!(target_os = "linux") || self.stat().is_some_and(|stat| !stat.has_ended)
    }

    /// The strings of `cmdline` or `environ`.
    pub fn strings(&self, name: &str) -> Option<Vec<String>> {
        let bytes = std::fs::read(self.file(name)).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        Some(text.split('\0').filter(|text| !text.is_empty()).map(String::from).collect())
    }

    pub fn maps(&self) -> String {
        self.strings("maps").unwrap_or_default().concat()
    }

    /// What its descriptors refer to.
    pub fn open_files(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let descriptors = read_dir(self.file("fd")).into_iter().flatten().flatten();
        descriptors.flat_map(|fd| fd.path().read_link())
    }

    /// Its bytes that are in memory, mapped pages included.
    pub fn resident(&self) -> Option<u64> {
        kilobytes(&self.file("status"), "VmRSS:")
    }

    /// Those of them that no file backs.
    pub fn anonymous(&self) -> Option<u64> {
        kilobytes(&self.file("status"), "RssAnon:")
    }

    /// The machine's memory, or the tightest limit of a control group that it is in.
    pub fn memory_limit(&self) -> Option<u64> {
        self.shared_limits().map(|limit| limit.bytes).min()
    }

    /// Bytes that the machine and its control groups can give before any of their limits is near.
    /// It reads a few small files, so it may be asked many times a second.
    pub fn memory_room(&self) -> Option<u64> {
        self.shared_limits().map(|limit| limit.room()).min()
    }

    /// Bytes that it could take without swapping, being refused or being killed.
    pub fn available(&self) -> Option<u64> {
        let own = [("Max data size", "VmData:"), ("Max address space", "VmSize:")];
        let own = own.into_iter().filter_map(|(limit, used)| {
            let used = kilobytes(&self.file("status"), used)?;
            Some(number(&self.file("limits"), limit)?.saturating_sub(used))
        });
        self.shared_limits().map(|limit| limit.free()).chain(own).min()
    }

    /// The limits that it shares with other processes.
    fn shared_limits(&self) -> impl Iterator<Item = Limit> {
        let membership = read_to_string(self.file("cgroup")).unwrap_or_default();
        // From a sidecar, its group is outside those that we have mounted.
        let theirs = membership.contains(":/..").then(|| self.limits_in_its_mounts(&membership));
        let ours = || group_limits(GroupMount::all(), &membership);
        theirs.flatten().unwrap_or_else(ours).into_iter().chain(machine_limit())
    }

    #[cfg(target_os = "linux")]
    fn limits_in_its_mounts(&self, membership: &str) -> Option<Vec<Limit>> {
        use crate::foreign_root::{name_of, resolve};
        let root = std::fs::File::open(self.file("root")).ok()?.into();
        let mut mounts = GroupMount::parse(&self.strings("mountinfo")?.concat());
        let mut folders = Vec::new();
        for mount in &mut mounts {
            folders.push(resolve(&root, &mount.folder).ok()?);
            mount.folder = name_of(folders.last()?);
        }
        (!mounts.is_empty()).then(|| group_limits(&mounts, membership))
    }

    #[cfg(not(target_os = "linux"))]
    fn limits_in_its_mounts(&self, _: &str) -> Option<Vec<Limit>> {
        None
    }
}

fn machine_limit() -> Option<Limit> {
    let table = read_to_string("/proc/meminfo").ok()?;
    let bytes = |key| Some(number_in(&table, key)? * 1024);
    let total = bytes("MemTotal:")?;
    Some(Limit { bytes: total, used: total.saturating_sub(bytes("MemAvailable:")?) })
}

pub fn running() -> Option<Vec<u32>> {
    let entries = read_dir("/proc").ok()?.flatten();
    Some(entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect())
}
