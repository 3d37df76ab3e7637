"""What a runtime pays: the calls of liboffpack, and registration at start-up."""
import inputs
from checks import equals
from harness import LIBOFFPACK, OFFPACK, run
from measure import Contender, Row, Target, job

TARGET = "gfx1030"
LOOKED_UP = 1000
IMAGES_PER_KERNEL_SET = 10


def call(operation, path, expected, kernels=(), name="offpack"):
    return Contender(name, [[inputs.program("library"), operation, path, TARGET, *kernels]], equals(expected),
                     times_itself=True)


@job
def library():
    image = inputs.big_images()[TARGET]
    native = inputs.big_native("zstd")
    kernels = inputs.listing(native, "--kernels")[0]["kernels"]
    yield Row(f"Library: map, open and close 90 MB native ({len(kernels):,} kernels)", [call("open", native, image)])
    yield Row("Library: select by kernel name in it", [call("select", native, image, kernels[:LOOKED_UP])])
    yield Row("Library: load 13.5 MB, plain, checking its hash", [call("load", inputs.big_native("none"), image)])
    yield Row("Library: load 13.5 MB, compressed against a base", [call("load", native, image)])


def kernel_name(number):
    return f"_ZN9rocsparse6kernelILj{number}EfEEvPKT0_PS1_"


@inputs.kept
def many_kernels(folder, count):
    """Ten small images, and the file `arguments`, which shares out that many kernel names among them."""
    lines = []
    for number in range(IMAGES_PER_KERNEL_SET):
        (folder / str(number)).write_text(f"image {number}")
        lines.append(f"'{folder.with_suffix('') / str(number)}' --target {TARGET}")
        lines += [f"--kernel {kernel_name(kernel)}" for kernel in range(number, count, IMAGES_PER_KERNEL_SET)]
    (folder / "arguments").write_text("\n".join(lines))


def select_among(count):
    path = inputs.WORK / f"kernels-{count}.offpack"
    run(OFFPACK, "bundle", "-o", path, f"@{many_kernels(count)}/arguments")
    numbers = range(count // LOOKED_UP - 1, count, count // LOOKED_UP)
    expected = many_kernels(count) / str(numbers[-1] % IMAGES_PER_KERNEL_SET)
    return call("select", path, expected, list(map(kernel_name, numbers)), f"among {count:,}")


@job
def select():
    yield Row("Library: select by name among 100,000 kernels", [select_among(100_000)], baseline=select_among(1000),
              target=Target(cost=2))


def start_with(count):
    folder = inputs.WORK / "wrapped"
    folder.mkdir(exist_ok=True)
    names = {0: ["--descriptor", "first_descriptor"], count - 1: ["--descriptor", "last_descriptor"]}
    image = inputs.groups("rocSPARSE")[0][TARGET]
    objects = [folder / f"{number}.o" for number in range(count)]
    inputs.run_all([OFFPACK, "wrap", "--compress", "none", "-o", path, *names.get(number, []), image]
                   for number, path in enumerate(objects))
    program = inputs.compile_c("startup", f"startup-{count}", *objects, *LIBOFFPACK)
    return Contender(f"with {count:,}", [[program]], lambda folder: int(run(program, "count").stdout) == count)


@job
def start_up():
    yield Row("Start a program with 1,000 registered containers, touching none", [start_with(1000)], baseline=start_with(2))
