"""What the tests of `wrap` share: an object for every runtime, and what the recorder should see of it."""
import struct

from drivers import sections
from harness import FIXTURES, OFFPACK, ROOT, SharedFolder, run

SOURCES = FIXTURES / "wrap"
RUNTIMES = ("native", "sycl", "openmp", "cuda", "hip")
PROPERTIES = "[SYCL/misc properties]\noptLevel=1|2\n[SYCL/kernel param opt]\nfirst=2|DAAAAAAAAAAB\n[empty]\n"


def expected_calls(old=False, sycl_layout=2):
    """By runtime. `old` stands for LLVM 19's entries."""
    def fat_binary(record, managed, *rest):
        return [f"register {record} (nil)", "function @kernel kernel kernel -1 0",
                "variable @huge huge huge 1 4294967296 0 0", "variable @constant constant constant 0 4 1 0",
                *([] if old else [managed]), *rest, "unregister"]
    return {
        "native": ["register 1 1 aligned=1 (nil)", "unregister 1"],
        "sycl": ["register 1", f"image v{sycl_layout} 4 0 spir64 '-g' '-x=1' 11 'devi'", "kernel first", "kernel second",
                 "[SYCL/misc properties] optLevel=1|2|", "[SYCL/kernel param opt] first=2|9|030000000000000004",
                 "[empty]", "unregister 1"],
        "openmp": [f"register {32 if old else 15 * 56} bytes of entries", "image 'device code' 1",
                   "image 'device code' 1", "unregister 2"],
        "cuda": fat_binary("466243b1 1 50ed", "managed *managed managed managed 0 12 0 0", "end"),
        "hip": fat_binary("48495046 1 5f5f", "managed *managed @managed managed 12 256",
                          "surface @surface surface surface 2 1", "texture @texture texture texture 3 1 0"),
    }


def spirv(bound):
    """A SPIR-V module with no instructions."""
    return struct.pack("<5I", 0x07230203, 0x10000, 0, bound, 0)


def envelope_of(data):
    """What a plugin reads of the ELF file around OpenMP images for Intel's devices."""
    parts = {name: (kind, content) for name, kind, _, _, content in sections(data)
             if name.startswith(("__openmp", ".note.intel"))}
    return {"type and machine": struct.unpack_from("<HH", data, 16), **parts}


def calls_in(output):
    calls = {}
    for runtime, _, call in (line.partition(": ") for line in output.splitlines() if ": " in line):
        calls.setdefault(runtime, []).append(call)
    return calls


class WrapCase(SharedFolder):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.objects = {}

    @classmethod
    def compiled(cls, source, *flags, compiler="cc"):
        key = (source, flags, compiler)
        if key not in cls.objects:
            output = cls.shared / f"{len(cls.objects)}.o"
            run(compiler, "-c", "-fPIC", "-funwind-tables", f"-I{ROOT}/format", *flags, SOURCES / source, "-o", output)
            cls.objects[key] = output
        return cls.objects[key]

    def wrap_all(self, *options, old=False, sycl_layout=2):
        """Writes RUNTIME.o for every runtime, and gives the names."""
        self.write("image", "device code")
        self.write("symbols", "first\nsecond\n")
        self.write("properties", PROPERTIES)
        entries = ["--abi", 19 if old else 22]
        inputs = {
            "native": ["image", "--target", "sm_80"],
            "sycl": ["--abi", sycl_layout, "image", "--target", "spir64", "--symbols", "symbols", "--properties",
                     "properties", "--compile-options=-g", "--link-options=spir64=-x=1"],
            "openmp": [*entries, "image", "--target", "sm_80", "image", "--target", "gfx90a"],
            "cuda": [*entries, SOURCES / "kernel.ptx"],
            "hip": [*entries, "image", "--target", "gfx90a"],
        }
        for runtime in RUNTIMES:
            self.sh(OFFPACK, "wrap", "-o", f"{runtime}.o", "--runtime", runtime, "--any-type", *options, *inputs[runtime])
        return [f"{runtime}.o" for runtime in RUNTIMES]

    def assert_calls(self, output, times=1, **abi):
        self.assertEqual(calls_in(output), {runtime: calls * times for runtime, calls in expected_calls(**abi).items()})

    def assert_all_dumped(self, name):
        self.assertCountEqual([image["target"] for image in self.dump(name) if image["kind"] != "host"],
                              ["sm_80", "spir64", "sm_80", "gfx90a", "compute_80", "gfx90a"])
