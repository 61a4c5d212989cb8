//! This process and this machine.

use std::ffi::{CStr, c_char};
use std::fs::{File, TryLockError};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::time::Duration;

use windows_sys::Wdk::System::SystemServices::RtlGetVersion;
use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION, FILETIME, HANDLE,
};
use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_DELETE_ON_CLOSE, GetDiskFreeSpaceExW};
use windows_sys::Win32::System::Registry::{HKEY_LOCAL_MACHINE, RRF_RT_REG_DWORD, RegGetValueW};
use windows_sys::Win32::System::SystemInformation::{
    ComputerNameDnsHostname, GetComputerNameExW, IMAGE_FILE_MACHINE_ARM64, OSVERSIONINFOW,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetProcessTimes};
use windows_sys::core::BOOL;

use super::{checked, from_wide, is_one_of, lacking, look_up, wide};

/// The user and system CPU time of the whole process so far. It moves in ticks of about 16 ms.
pub(crate) fn cpu_time() -> (Duration, Duration) {
    let [mut created, mut exited, mut system, mut user] = [FILETIME::default(); 4];
    // SAFETY: the call only fills in the four times.
    unsafe {
        GetProcessTimes(
            GetCurrentProcess(),
            &mut created,
            &mut exited,
            &mut system,
            &mut user,
        )
    };
    let duration = |time: FILETIME| {
        let steps = (u64::from(time.dwHighDateTime) << 32) | u64::from(time.dwLowDateTime);
        Duration::from_nanos(steps.saturating_mul(100))
    };
    (duration(user), duration(system))
}

/// The bytes that this user may still write on the volume of `path`, quota allowed for.
pub(crate) fn free_space(path: &Path) -> io::Result<u64> {
    // A network share's name must end in a separator.
    let path = wide(path.join(""));
    let mut free = 0;
    // SAFETY: the path ends in a zero, and the totals that we do not want may be null.
    checked(unsafe { GetDiskFreeSpaceExW(path.as_ptr(), &mut free, null_mut(), null_mut()) })?;
    Ok(free)
}

lacking! {
    fn total_space(&Path) -> u64 = "statvfs";
}

/// The host's name and the kernel's release.
pub(crate) fn host_and_kernel() -> (String, String) {
    let mut name = [0; 256];
    let mut length = name.len() as u32;
    let mut version = OSVERSIONINFOW {
        dwOSVersionInfoSize: size_of::<OSVERSIONINFOW>() as u32,
        ..Default::default()
    };
    // SAFETY: each call is told the size of the buffer that it fills in.
    unsafe {
        GetComputerNameExW(ComputerNameDnsHostname, name.as_mut_ptr(), &mut length);
        // GetVersionEx would give the version that the program's manifest asks for.
        RtlGetVersion(&mut version);
    }
    let parts = [
        version.dwMajorVersion,
        version.dwMinorVersion,
        version.dwBuildNumber,
    ];
    (
        from_wide(&name),
        parts.map(|part| part.to_string()).join("."),
    )
}

/// What is standing in for the system or the processor that this program was built for.
pub(crate) fn emulator() -> Option<String> {
    type WineVersion = unsafe extern "C" fn() -> *const c_char;
    type Machines = unsafe extern "system" fn(HANDLE, *mut u16, *mut u16) -> BOOL;

    let (mut own, mut native) = (0, 0);
    // SAFETY: these are the two functions' signatures, and Wine's returns a static C string.
    unsafe {
        if let Some(version) = look_up::<WineVersion>("ntdll.dll", c"wine_get_version") {
            return Some(format!(
                "Wine {}",
                CStr::from_ptr(version()).to_string_lossy()
            ));
        }
        let machines = look_up::<Machines>("kernel32.dll", c"IsWow64Process2")?;
        machines(GetCurrentProcess(), &mut own, &mut native);
    }
    let translated =
        native == IMAGE_FILE_MACHINE_ARM64 && std::env::consts::ARCH.starts_with("x86");
    translated.then(|| "the x86 emulator of Windows on Arm".to_owned())
}

/// Something that is different after every start of the machine.
pub(crate) fn boot_id() -> Option<String> {
    let key = wide(
        r"SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management\PrefetchParameters",
    );
    let name = wide("BootId");
    let (mut count, mut size) = (0u32, size_of::<u32>() as u32);
    // SAFETY: both names end in a zero, and `size` is that of `count`.
    let error = unsafe {
        let count = (&raw mut count).cast();
        RegGetValueW(
            HKEY_LOCAL_MACHINE,
            key.as_ptr(),
            name.as_ptr(),
            RRF_RT_REG_DWORD,
            null_mut(),
            count,
            &mut size,
        )
    };
    (error == 0).then(|| count.to_string())
}

/// Windows sets a process no limit on a file's size, so there is nothing to survive.
pub(crate) fn survive_file_size_limit() {}

/// Windows lets a process have millions of handles.
pub(crate) fn allow_many_open_files() {}

/// Windows runs a Ctrl-C handler on a thread of its own, so none can be left waiting.
pub(crate) fn take_over_pending_signals() {}

/// Windows has no `SIGHUP`.
pub(crate) fn keeping_hangups_ignored(install: impl FnOnce()) {
    install();
}

/// Windows does not tell a process that it has been suspended.
pub(crate) fn hold_continue_signal() {}

pub(crate) fn take_continue_signal() -> bool {
    false
}

/// Not needed here, where each start of the machine has its number.
pub(crate) fn uptime() -> Option<Duration> {
    None
}

/// Those that `!includedir` takes.
pub(crate) const OPTION_FILE_ENDINGS: &[&str] = &["cnf", "ini"];

pub(crate) fn is_closed_to_owner_of(_: &Path, _: &Path) -> bool {
    false
}

pub(crate) fn last_change(_: &Path) -> io::Result<f64> {
    Err(crate::sys::absent("times of change"))
}

pub(crate) fn device_of(_: &Path) -> io::Result<u64> {
    Err(crate::sys::absent("device numbers"))
}

pub(crate) fn try_lock(file: &File) -> Result<(), TryLockError> {
    file.try_lock()
}

pub(crate) fn try_lock_shared(file: &File) -> Result<(), TryLockError> {
    file.try_lock_shared()
}

pub(crate) fn lock_in_every_way(file: &File) -> io::Result<()> {
    file.try_lock()?;
    // `unlock` unlocks twice, and Wine fails the second call. Closing the file unlocks it anyway.
    let _ = file.unlock();
    Ok(())
}

/// Tries to become the only process that holds `dir`, until the file is dropped.
pub(crate) fn try_lock_dir(dir: &Path) -> Result<File, TryLockError> {
    let mut options = File::options();
    options
        .write(true)
        .create(true)
        .truncate(false)
        .share_mode(0);
    let opened = options
        .custom_flags(FILE_FLAG_DELETE_ON_CLOSE)
        .open(dir.join(".syncprobe-lock"));
    // While its last holder's delete is under way, access is denied.
    opened.map_err(|error| {
        match is_one_of(&error, &[ERROR_SHARING_VIOLATION, ERROR_ACCESS_DENIED]) {
            true => TryLockError::WouldBlock,
            false => TryLockError::Error(error),
        }
    })
}

/// Windows refuses to rename a directory that holds an open file, so nobody needs to ask.
pub(crate) fn path_of(_: &File) -> Option<PathBuf> {
    None
}

/// Whether it is a pipe or the null device.
pub(crate) fn is_stream(path: &Path) -> bool {
    path.as_os_str().eq_ignore_ascii_case("NUL") || path.starts_with(r"\\.\pipe")
}
