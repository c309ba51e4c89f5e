# Set-up shared by ./run, ./test and scripts/check-installs. Source it from the project's root.
# Each step does nothing when its result is already there.

venv=$PWD/.venv
case $OSTYPE in
    msys* | cygwin*) venv_bin=$venv/Scripts ;;
    *) venv_bin=$venv/bin ;;
esac
PATH=$PATH:$HOME/.cargo/bin

fail() {
    echo "castlist: $*" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# install_package DEBIAN FEDORA ARCH HOMEBREW: one package, by its name in each system. "-" means none.
install_package() {
    echo "Installing $1"
    if has apt-get; then
        as_root apt-get update -qq
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$1"
    elif has dnf; then
        as_root dnf install -y "$2"
    elif has pacman; then
        as_root pacman -S --needed --noconfirm "$3"
    elif has brew && [ "$4" != - ]; then
        brew install "$4"
    else
        fail "install $1, put it on PATH and try again"
    fi
}

# once NAME KEY COMMAND...: runs the command unless it last succeeded with the same key.
once() {
    local stamp=$venv/.stamp-$1 key=$2
    shift 2
    [ -f "$stamp" ] && [ "$(<"$stamp")" = "$key" ] && return
    rm -f "$stamp"
    "$@"
    echo "$key" >"$stamp"
}

checksum() {
    find "$@" -type f -exec cksum {} + | sort | cksum
}

make_venv() {
    # A .venv holds its own path, so one that was moved with the project is made again.
    [ -x "$venv_bin/python" ] && [ "$(cat "$venv/.root" 2>/dev/null)" = "$PWD" ] && return
    has python3 || install_package python3 python3 python python
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))' || fail "Python 3.10 or later is needed"
    python3 -c 'import ensurepip' 2>/dev/null || install_package python3-venv python3 python python
    python3 -m venv --clear "$venv"
    echo "$PWD" >"$venv/.root"
}

pip_install() {
    "$venv_bin/python" -m pip install --quiet --disable-pip-version-check "$@"
}

# build_package EXTRA: a release build, installed in place. The first takes several minutes.
build_package() {
    has cargo || fail "Rust is needed: install it from https://rustup.rs and try again"
    has cc || [ "$venv_bin" = "$venv/Scripts" ] || install_package build-essential gcc base-devel -
    echo "Building castlist"
    once maturin "$(checksum pyproject.toml)" pip_install 'maturin>=1.9.4,<2'
    # maturin refuses to choose between a virtual environment and an active Conda one.
    # Python compiles the few modules that it needs, where pip would compile all.
    env -u CONDA_PREFIX VIRTUAL_ENV="$venv" PIP_QUIET=1 PIP_COMPILE=0 "$venv_bin/maturin" develop --release --extras "$1"
}

need_ffmpeg() {
    { has ffmpeg && has ffprobe; } || install_package ffmpeg ffmpeg-free ffmpeg ffmpeg
}

set_up() {
    need_ffmpeg
    make_venv
    # Git ignores the built extension, so `git clean` can remove it alone.
    [ -f python/castlist/_core.abi3.so ] || [ -f python/castlist/_core.pyd ] || rm -f "$venv/.stamp-build"
    once build "$(checksum Cargo.toml Cargo.lock pyproject.toml crates)" build_package demo
}
