//! NVRTC, the CUDA compiler. Each release knows only some GPUs, so all that are installed are tried.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr;
use std::sync::OnceLock;

use libloading::Library;
use loopscope_core::Diagnostic;
use loopscope_core::device::beyond_device;

use super::{DriverStatus, Result, rejected, remarks};

/// 12 comes before 13, since its output loads on more drivers.
const NAMES: [&str; 4] = if cfg!(windows) {
    ["nvrtc.dll", "nvrtc64_120_0.dll", "nvrtc64_130_0.dll", "nvrtc64_112_0.dll"]
} else {
    ["libnvrtc.so", "libnvrtc.so.12", "libnvrtc.so.13", "libnvrtc.so.11.2"]
};
/// The oldest compute capability that NVRTC 13 knows.
const OLDEST_IN_13: (i32, i32) = (7, 5);

// Values of `nvrtcResult`.
const SUCCESS: c_int = 0;
const INVALID_OPTION: c_int = 5;
const COMPILATION: c_int = 6;

type Handle = *mut c_void;
type CText = *const c_char;
/// A pair of functions that give the size of something in a program, and copy it out.
type Getter =
    (unsafe extern "C" fn(Handle, *mut usize) -> c_int, unsafe extern "C" fn(Handle, *mut u8) -> c_int);

struct Nvrtc {
    version: String,
    create: unsafe extern "C" fn(*mut Handle, CText, CText, c_int, *const CText, *const CText) -> c_int,
    compile: unsafe extern "C" fn(Handle, c_int, *const CText) -> c_int,
    destroy: unsafe extern "C" fn(*mut Handle) -> c_int,
    describe: unsafe extern "C" fn(c_int) -> CText,
    log: Getter,
    cubin: Getter,
    _library: Library,
}

/// Each is loaded when it is first reached.
fn installed() -> impl Iterator<Item = &'static Nvrtc> {
    static LOADED: [OnceLock<Option<Nvrtc>>; NAMES.len()] = [const { OnceLock::new() }; NAMES.len()];
    LOADED
        .iter()
        .zip(NAMES)
        .filter_map(|(loaded, name)| loaded.get_or_init(|| Nvrtc::load(name).ok()).as_ref())
}

pub fn is_present() -> Result<()> {
    installed().next().map(drop).ok_or_else(|| {
        beyond_device("NVRTC, the CUDA compiler library, is not installed")
            .hint(advice("nvidia-cuda-nvrtc-cu12"))
    })
}

fn advice(package: &str) -> String {
    format!("install the CUDA toolkit, or `pip install {package}` and put its `lib` on `LD_LIBRARY_PATH`")
}

/// Machine code for a compute capability. It needs no GPU, and unlike PTX it loads on an older driver.
pub fn compile(code: &str, capability: (i32, i32), warnings: &mut Vec<String>) -> Result<Vec<u8>> {
    is_present()?;
    has_units(code, capability)?;
    // Hopper's own instructions need a target that no later GPU runs, and that NVRTC 11 lacks.
    let own = if capability == (9, 0) && code.contains("wgmma.") { "a" } else { "" };
    let code = CString::new(code).or_fault("pass the code to NVRTC")?;
    let option = CString::new(format!("--gpu-architecture=sm_{}{}{own}", capability.0, capability.1))
        .or_fault("pass an option to NVRTC")?;
    let mut tried = Vec::new();
    for nvrtc in installed() {
        match nvrtc.build(&code, &option, warnings)? {
            Some(image) => return Ok(image),
            None if tried.contains(&nvrtc.version) => {}
            None => tried.push(nvrtc.version.clone()),
        }
    }
    Err(unknown_gpu(capability, &tried))
}

/// No identifier holds a dot, so these words are instructions.
fn has_units(code: &str, capability: (i32, i32)) -> Result<()> {
    let (unit, needs, hint) = if code.contains("wgmma.") && capability != (9, 0) {
        ("wgmma", "9.0", "give `ls.use_matrix_unit` the unit `mma`, or run the loops on another back end")
    } else if code.contains("mma.sync") && capability < (8, 0) {
        ("mma.sync", "8.0 or more", "run the loops on another back end, such as OpenCL")
    } else {
        return Ok(());
    };
    let (major, minor) = capability;
    Err(beyond_device(format!("`{unit}` needs compute capability {needs}, and this GPU has {major}.{minor}"))
        .hint(hint))
}

fn unknown_gpu(capability: (i32, i32), versions: &[String]) -> Diagnostic {
    let hint = if capability < OLDEST_IN_13 {
        format!("it needs an older NVRTC, and 12 goes back to 5.0: {}", advice("nvidia-cuda-nvrtc-cu12"))
    } else {
        format!("it needs a newer NVRTC: {}", advice("--upgrade nvidia-cuda-nvrtc"))
    };
    let ((major, minor), versions) = (capability, versions.join(" or "));
    beyond_device(format!("this GPU's compute capability, {major}.{minor}, is not known to NVRTC {versions}"))
        .hint(hint)
}

impl Nvrtc {
    fn load(name: &str) -> std::result::Result<Self, libloading::Error> {
        // SAFETY: the types are those of `nvrtc.h`, and the library lives as long as the pointers into it.
        unsafe {
            let library = Library::new(name)?;
            let (mut major, mut minor) = (0, 0);
            let version =
                library.get::<unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int>(b"nvrtcVersion")?;
            version(&mut major, &mut minor);
            Ok(Self {
                version: format!("{major}.{minor}"),
                create: *library.get(b"nvrtcCreateProgram")?,
                compile: *library.get(b"nvrtcCompileProgram")?,
                destroy: *library.get(b"nvrtcDestroyProgram")?,
                describe: *library.get(b"nvrtcGetErrorString")?,
                log: (*library.get(b"nvrtcGetProgramLogSize")?, *library.get(b"nvrtcGetProgramLog")?),
                cubin: (*library.get(b"nvrtcGetCUBINSize")?, *library.get(b"nvrtcGetCUBIN")?),
                _library: library,
            })
        }
    }

    /// `None` if it does not know the architecture that `option` names.
    fn build(&self, code: &CStr, option: &CStr, warnings: &mut Vec<String>) -> Result<Option<Vec<u8>>> {
        let mut program = ptr::null_mut();
        // SAFETY: the program is alive until it is destroyed, and each buffer has the size that NVRTC asks for.
        unsafe {
            let name = c"kernel.cu".as_ptr();
            self.check((self.create)(&mut program, code.as_ptr(), name, 0, ptr::null(), ptr::null()), "")?;
            let get = |(size_of, copy): Getter| {
                let mut size = 0;
                self.check(size_of(program, &mut size), "")?;
                let mut bytes = vec![0; size];
                self.check(copy(program, bytes.as_mut_ptr()), "").map(|()| bytes)
            };
            let status = (self.compile)(program, 1, &option.as_ptr());
            let log = String::from_utf8_lossy(&get(self.log).unwrap_or_default()).into_owned();
            let image = match status {
                INVALID_OPTION => Ok(None),
                COMPILATION => Err(rejected("NVRTC", &log)),
                _ => self.check(status, &log).and_then(|()| get(self.cubin)).map(Some),
            };
            (self.destroy)(&mut program);
            warnings.extend(remarks(&log).filter(|_| status == SUCCESS));
            image
        }
    }

    /// A failure that is not about the code lies in the installation, such as a missing `nvrtc-builtins`.
    fn check(&self, status: c_int, log: &str) -> Result<()> {
        if status == SUCCESS {
            return Ok(());
        }
        // SAFETY: NVRTC has a static string for every status, known or not.
        let status = unsafe { CStr::from_ptr((self.describe)(status)) }.to_string_lossy();
        let log = remarks(log).unwrap_or_default();
        Err(beyond_device(format!("NVRTC {} does not work: {status}\n{log}", self.version).trim_end()))
    }
}
