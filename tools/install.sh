# shellcheck shell=bash
# The `need_` functions of `dev`. Each returns at once if what it needs is already there.

tools=$PWD/.tools
PATH=$tools/bin:$tools/rust/bin:$tools/node/bin:$PATH:$HOME/.cargo/bin:$tools/python/bin

say() { printf '==> %s\n' "$*" >&2; }
fail() { printf 'dev: %s\n' "$*" >&2; exit 1; }
have() { command -v "$1" >/dev/null; }

version_of() { "$1" --version 2>/dev/null | grep -Eo '[0-9]+(\.[0-9]+)*' | head -n 1; }

# have_version PROGRAM LEAST
have_version() {
    have "$1" && printf '%s\n' "$2" "$(version_of "$1")" | sort --version-sort --check=quiet
}

# from_conda FOLDER PACKAGE...
from_conda() {
    have micromamba || return
    say "installing ${*:2} from conda-forge in .tools/$1"
    micromamba create --yes --quiet --prefix "$tools/$1" --override-channels --channel conda-forge "${@:2}" &&
        hash -r
}

# These tools run for seconds, so an optimised build would cost more than it saves.
from_cargo() {
    say "installing $1 with cargo in .tools/bin"
    CARGO_PROFILE_DEV_DEBUG=false cargo install --quiet --debug --force --root "$tools" "$@"
    hash -r
}

# Elsewhere than Debian and its kin this only says what is missing, and the tests count their skips.
# What cannot be skipped goes through `must_have`.
from_apt() {
    if ! have apt-get; then
        say "there is no apt here; install your system's packages for: $*"
        return
    fi
    local missing=() root=() package
    for package; do
        [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || root=(sudo)
    say "installing ${missing[*]} with apt"
    "${root[@]}" apt-get update -qq
    "${root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null
}

# must_have TEST NAME PACKAGE... Without apt it stops here, and not after minutes of building.
must_have() {
    "$1" && return
    have apt-get || fail "$2 is needed; install it with your system's package manager, such as Homebrew"
    from_apt "${@:3}"
}

have_cc() { cc --version &>/dev/null; }
have_chrome() { have chromium || have google-chrome || [[ -d "/Applications/Google Chrome.app" ]]; }
have_chromedriver() { have chromedriver; }
have_firefox() { have firefox-esr || have firefox || [[ -d /Applications/Firefox.app ]]; }
have_shellcheck() { have shellcheck; }

from_pypi() {
    if [[ ! -x $tools/python/bin/pip ]]; then
        python3 -c 'import ensurepip' 2>/dev/null || from_apt python3-venv
        python3 -m venv "$tools/python"
    fi
    say "installing $* from PyPI in .tools/python"
    "$tools/python/bin/pip" install --quiet --disable-pip-version-check "$@"
}

# need_program PROGRAM CONDA_PACKAGE CRATE LEAST_VERSION
need_program() {
    have_version "$1" "$4" && return
    if from_conda "$1" "$2>=$4"; then
        mkdir -p "$tools/bin"
        ln -sf "../$1/bin/$1" "$tools/bin/$1"
        hash -r
    else
        from_cargo "$3"
    fi
}

rust_from_conda() {
    from_conda rust rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0 ||
        fail "Rust $(rust_version) or later is needed, with its wasm32 target; install it with rustup"
}

rust_version() { sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml; }

need_rust() {
    must_have have_cc "a C compiler (on a Mac, from \`xcode-select --install\`)" build-essential
    have_version rustc "$(rust_version)" && return
    if have rustup; then
        say "installing stable Rust with rustup"
        export RUSTUP_TOOLCHAIN=stable
        rustup toolchain install stable && return
    fi
    rust_from_conda
}

need_wasm_target() {
    need_rust
    [[ -d $(rustc --print target-libdir --target wasm32-unknown-unknown) ]] && return
    say "adding Rust's wasm32 target"
    { have rustup && rustup target add wasm32-unknown-unknown; } || rust_from_conda
}

need_node_modules() {
    have_version node 20.19 || from_conda node 'nodejs>=22' || fail "Node.js 20.19 or later is needed"
    [[ node_modules/.package-lock.json -nt package-lock.json ]] && return
    say "installing the npm packages"
    npm ci --no-audit --no-fund --ignore-scripts
}

need_site_tools() {
    need_wasm_target
    need_node_modules
    need_program trunk trunk trunk 0.21
    local version
    version=$(sed -n 's/^wasm-bindgen = "=\(.*\)"/\1/p' Cargo.toml)
    [[ $(version_of wasm-bindgen) == "$version" ]] ||
        from_cargo wasm-bindgen-cli --version "$version" --no-default-features
}

need_wasm_opt() { need_program wasm-opt binaryen wasm-opt 116; }
need_wasm_pack() { need_program wasm-pack wasm-pack wasm-pack 0.13; }

need_browser() { must_have have_chrome "Chrome or Chromium" chromium; }
need_chromedriver() { must_have have_chromedriver chromedriver chromium-driver; }
need_firefox() { must_have have_firefox Firefox firefox-esr; }

need_gfortran() { have gfortran || from_apt gfortran; }
need_hatchling() { [[ -x $tools/python/bin/hatchling ]] || from_pypi 'hatchling>=1.27'; }

need_rsvg() { have rsvg-convert || from_apt librsvg2-bin; }

need_webkit() {
    { have WebKitWebDriver && have xvfb-run && have xauth; } || from_apt webkit2gtk-driver xvfb xauth
}

# PoCL and Oclgrind give OpenCL, and lavapipe gives Vulkan, with no GPU. NVRTC compiles CUDA with none.
need_devices() {
    from_apt ocl-icd-opencl-dev pocl-opencl-icd oclgrind libvulkan1 mesa-vulkan-drivers
    [[ $(uname) == Linux ]] || return 0
    local pattern="$tools/python/lib/python*/site-packages/nvidia/cuda_nvrtc/lib"
    compgen -G "$pattern" >/dev/null || from_pypi nvidia-cuda-nvrtc-cu12==12.8.93
    LD_LIBRARY_PATH=$(compgen -G "$pattern")${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    export LD_LIBRARY_PATH
}

need_lint_tools() {
    need_node_modules
    { cargo fmt --version && cargo clippy --version; } &>/dev/null || rustup component add rustfmt clippy
    must_have have_shellcheck ShellCheck shellcheck
    { have ruff && have mypy; } || from_pypi ruff mypy numpy
}
