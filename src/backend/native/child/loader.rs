//! Loading libraries into fresh pages, and finding their functions.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CStr, c_void};
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::num::NonZero;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use memmap2::MmapOptions;
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous};
use rustix::process::{Resource, getrlimit, setrlimit};
use rustix::thread::set_current_timer_slack;

use super::near_code::NearCode;
use super::thread_locals::ThreadLocals;
use crate::arch::{FloatMode, write_shifted};
use crate::elf;

const RUNTIME_TIMER_SLACK_NS: u64 = 50_000_000;

pub(crate) type Function = *const c_void;

/// Libraries stay loaded: some runtimes cannot be unloaded, and a worker lives for one round.
pub(crate) struct Loader(HashMap<PathBuf, Image>);

pub(crate) struct Image {
    library: Library,
    /// The name that it was loaded under, which is unique while its file is open.
    name: PathBuf,
    file: File,
    pub(super) near_code: &'static RefCell<NearCode>,
}

impl Loader {
    pub fn new() -> Self {
        // Each image holds a descriptor. If this fails, so will a load, with its own message.
        let limit = getrlimit(Resource::Nofile);
        let _ = setrlimit(
            Resource::Nofile,
            rustix::process::Rlimit { current: limit.maximum, ..limit },
        );
        // Where addresses are not randomised, identical builds would be loaded at the same ones, and
        // each would train the branch predictor for the other. Failing here only leaves that so.
        let spacer =
            (1 + RandomState::new().hash_one(()) as usize % (1 << 16)) * rustix::param::page_size();
        // SAFETY: this only reserves addresses that nothing is using.
        let _ = unsafe {
            mmap_anonymous(std::ptr::null_mut(), spacer, ProtFlags::empty(), MapFlags::PRIVATE)
        };
        Self(HashMap::new())
    }

    pub fn load(&mut self, path: &Path, place: Option<u64>, as_executable: bool) -> Result<&Image> {
        if !self.0.contains_key(path) {
            self.0.insert(path.to_owned(), Image::load(path, place, as_executable)?);
        }
        Ok(&self.0[path])
    }
}

impl Image {
    fn load(path: &Path, place: Option<u64>, as_executable: bool) -> Result<Self> {
        let file = fs_err::File::open(path)?;
        if as_executable {
            // SAFETY: the file is this run's own, and nothing writes to it once it is built.
            let mut library = unsafe { MmapOptions::new().map_copy(&file) }?;
            if let Some(thread_locals) = ThreadLocals::prepare(&mut library)? {
                let (copy, shift) = fresh_copy(&library, place)?;
                let image = Self::open(copy)?;
                let exports = elf::exports(&library)?;
                let base =
                    exports.iter().find_map(|(name, &at)| Some(image.find(name, &[])? as u64 - at));
                thread_locals.rewrite(
                    &library,
                    &image.file,
                    base.context("it exports nothing")?,
                    shift,
                )?;
                return Ok(image);
            }
        }
        // SAFETY: as above.
        Self::open(fresh_copy(&unsafe { MmapOptions::new().populate().map(&file) }?, place)?.0)
    }

    fn open(file: File) -> Result<Self> {
        let name = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
        let (mode, near_code) = (FloatMode::current(), NearCode::new()?);
        // Threads inherit the slack. Go's monitor thread, started on loading, would otherwise take
        // the core every few tens of microseconds, from this worker and from the others.
        set_current_timer_slack(NonZero::new(RUNTIME_TIMER_SLACK_NS))?;
        // SAFETY: running the build's code, its initialisers included, is what this process is for.
        let library = unsafe { Library::open(Some(&name), RTLD_NOW | RTLD_LOCAL) };
        set_current_timer_slack(None)?;
        let library =
            library.map_err(|error| anyhow::Error::new(error).context("cannot be loaded"))?;
        match mode.changes() {
            Some(changes) => Err(anyhow!(
                "changed the floating-point mode ({changes}) on loading; link without -ffast-math"
            )),
            None => Ok(Self { library, name, file, near_code }),
        }
    }

    /// A function of the image's own, or of a library in `providers`. The dynamic linker would as
    /// gladly give libc's function of that name.
    pub fn find(&self, symbol: &str, providers: &[String]) -> Option<Function> {
        // SAFETY: the address is not called or read here.
        let function =
            unsafe { self.library.get::<Function>(symbol) }.ok()?.into_raw().cast_const();
        let (file, _) = file_holding(function)?;
        let file_name = file.file_name()?.to_string_lossy();
        let stem = |name: &str| {
            name.rsplit('/')
                .next()?
                .split(".so")
                .next()
                .map(|stem| stem.trim_start_matches("lib").to_owned())
        };
        (file == self.name || providers.iter().any(|provider| stem(provider) == stem(&file_name)))
            .then_some(function)
    }

    pub(crate) fn require(&self, symbol: &str, providers: &[String]) -> Result<Function> {
        self.find(symbol, providers).with_context(|| format!("does not export `{symbol}`"))
    }
}

/// A library's own cached pages would be the same in every round, and their luck with the caches
/// would pass for the compiler's. A copy in memory also loads where its folder is mounted noexec.
/// Also gives how far the copy was shifted.
fn fresh_copy(library: &[u8], place: Option<u64>) -> Result<(File, Option<u64>)> {
    let mut copy = File::from(memfd_create("yardstick-code", MemfdFlags::CLOEXEC)?);
    // One that cannot be moved is timed where it is.
    let shift = place.and_then(|place| write_shifted(library, place, &copy).ok());
    if shift.is_none() {
        copy.set_len(0)?;
        copy.write_all(library)?;
    }
    Ok((copy, shift))
}

/// The file, and the address that it was loaded at.
pub(crate) fn file_holding(address: Function) -> Option<(PathBuf, u64)> {
    let mut info = std::mem::MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: dladdr takes any address, and on success has filled `info` with a C string that
    // lives as long as the library.
    unsafe {
        (libc::dladdr(address, info.as_mut_ptr()) != 0).then(|| {
            let info = info.assume_init();
            let file = CStr::from_ptr(info.dli_fname).to_string_lossy().into_owned();
            (file.into(), info.dli_fbase as u64)
        })
    }
}
