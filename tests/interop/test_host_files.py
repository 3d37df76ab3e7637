"""Host files that other people's compilers, linkers and wrappers make or take."""
import re
import struct

import peers
from foreign import hip_bundle, pad
from harness import FIXTURES, noise
from host_files import HOST_ID, HostFileTest

SPIRV = struct.pack("<5I", 0x07230203, 0x10000, 0, 1, 0) + struct.pack("<I", 1 << 16) * 300


def linkers():
    """Compiler options for each linker, and for each way in which it stores a pointer."""
    lld = [f"-B{peers.llvm(22, 'ld.lld').parent}", "-fuse-ld=lld"]
    peers.program("mold")
    return [[], lld, [*lld, "-Wl,-z,pack-relative-relocs"], ["-fuse-ld=mold"]]


class Objects(HostFileTest):
    def test_embedding_for_each_class_and_byte_order(self):
        tool = "powerpc64le-linux-gnu-"
        for bits, order, emulation in ((32, "big", "elf32ppc"), (32, "little", "elf32lppc"), (64, "big", "elf64ppc"),
                                       (64, "little", "elf64lppc")):
            self.assemble("a.o", '.section .offpack.fat,"e"\n.byte 0\n.section .code,"ax"\n.globl _start\n'
                                 '_start: nop\n.data\n.long _start', peers.program(tool + "as"), f"-a{bits}", f"-m{order}")
            self.assertEqual(self.images(self.embed("a.o", "fat.o", noise(99))), [noise(99)])
            for name in ("a.o", "fat.o"):
                self.sh(tool + "ld", "-s", "-m", emulation, "-o", f"{name}.out", name)
            self.assertEqual(self.read("fat.o.out"), self.read("a.o.out"))

    def test_clang_objects_keep_their_address_significance(self):
        self.write("a.c", "int f(void) { return 1; }\nint g(void) { return 1; }\n"
                          "int (*volatile taken[])(void) = {f, g};\nint main(void) { return taken[0] == taken[1]; }")
        self.sh(peers.llvm(22, "clang"), "-c", "-ffunction-sections", "-faddrsig", "a.c")
        self.embed(self.embed("a.o", "fat.o", b"old"), "fat.o", b"new")
        self.assertEqual(self.host_of("fat.o"), self.read("a.o"))
        for options in linkers()[1::2]:
            self.sh("cc", *options, "-Wl,--icf=safe,--fatal-warnings", "-o", "program", "fat.o")
            self.sh("./program")

    def test_elflint_and_llvm_accept_an_embedded_container(self):
        self.assemble("a.o", ".text\n.globl f\nf: nop")
        self.sh(peers.program("eu-elflint"), "--gnu-ld", self.embed("a.o", "native.o", noise(64)))
        self.embed("a.o", "fat.o", noise(64), "gfx90a", "--format", "llvm")
        self.sh(peers.llvm(22, "llvm-offload-binary"), "fat.o", "--image=file=out,arch=gfx90a")
        self.assertEqual(self.read("out"), noise(64))

    def test_plain_and_compressed_bundles_mixed_in_a_section(self):
        self.write("image", bytes(5000))
        self.sh(peers.llvm(22, "clang-offload-bundler"), "-type=bc", "-compress", "-input=image", "-output=packed",
                "-targets=hipv4-amdgcn-amd-amdhsa--gfx90a")
        parts = [self.read("packed"), hip_bundle("gfx900", b"plain"), self.read("packed")]
        self.object_with("a.o", {".hip_fatbin,a": b"".join(pad(part, 4096) for part in parts)})
        self.assertEqual(self.images("a.o"), [bytes(5000), b"plain", bytes(5000)])

    def test_partial_links_of_the_bundlers_objects(self):
        for name in "ab":
            self.write(f"{name}.c", f"int {name}(void) {{ return 0; }}")
            self.sh("cc", "-c", f"{name}.c")
            self.sh(peers.llvm(22, "clang"), "-c", "-emit-llvm", f"{name}.c")
            self.sh(peers.llvm(22, "clang-offload-bundler"), "-type=o", f"-input={name}.bc", f"-input={name}.o",
                    f"-targets=hip-amdgcn-amd-amdhsa--gfx90a,{HOST_ID}", f"-output=fat-{name}.o")
        for linker in ("ld", peers.llvm(22, "ld.lld")):
            self.sh(linker, "-r", "-o", "both.o", "fat-a.o", "fat-b.o")
            self.assertEqual(self.images("both.o"), [self.read("a.bc"), self.read("b.bc")])
            self.host_of("both.o")
            self.assertRegex(self.sh("nm", "host.out").stdout, r"T a\n.* T b\n")


class Bitcode(HostFileTest):
    def compile(self, name, *options):
        self.sh(peers.llvm(22, "clang"), "-c", "-o", name, *options)
        return name

    def test_hip_bundles_and_offload_binaries_in_lto_objects(self):
        hip = ["-x", "hip", "--offload-arch=gfx90a,gfx1030", "-nogpuinc", "-nogpulib", "-cuid=1", FIXTURES / "drivers/kernel.hip"]
        self.compile("plain.o", *hip)
        self.compile("lto.o", "-flto", *hip)
        self.offpack("diff", "plain.o", "lto.o")
        self.compile("rdc.o", "-flto=thin", "-fgpu-rdc", "--offload-new-driver", *hip)
        self.sh("ar", "rcS", "lib.a", "lto.o", "rdc.o")
        self.assertEqual([(row["member"], row["type"]) for row in self.dump("lib.a") if row["kind"] == "hip"],
                         2 * [("lto.o", "hsaco")] + 2 * [("rdc.o", "bitcode")])
        self.offpack("select", "lib.a", "--device", "gfx90a")
        self.assertIn("without -flto", self.offpack("prune", "lib.a", "-o", "out", "--device", "gfx90a", status=2).stderr)
        self.write("cut.o", self.read("lto.o")[:4000])
        self.assertIn("cut short", self.offpack("dump", "cut.o", status=2).stderr)


class Dpcpp(HostFileTest):
    def wrap(self, *options, batch=True):
        self.write("one.spv", SPIRV)
        self.write("two.spv", SPIRV + SPIRV[20:])
        self.write("one.sym", "first\nsecond\n")
        self.write("one.prop", "[SYCL/device requirements]\naspects=2|gAAAAAAAAAgBAAAA\nreqd_sub_group_size=1|16\n"
                               "[empty]\n[mine]\nnumber=1|7\n")
        self.write("table", "[Code|Properties|Symbols]\none.spv|one.prop|one.sym\ntwo.spv||\n")
        table = ["-compile-opts=-g -O1", "-link-opts=-l", "-target=spir64", "-kind=sycl", "-batch", "table"]
        self.sh(peers.dpcpp("bin/compiler/clang-offload-wrapper"), "-o=w.bc", "-host=x86_64-unknown-linux-gnu",
                *options, *(table if batch else []))
        self.sh(peers.dpcpp("bin/compiler/clang"), "-fPIC", "-c", "w.bc")

    def assert_wrapped(self, *arguments):
        first, second = self.dump("--kernels", *arguments)
        self.assertEqual([first[name] for name in "format kind type target kernels requires sub_group_size".split()],
                         ["dpcpp", "sycl", "spirv", "spir64", ["first", "second"], ["fp64"], 16])
        self.assertEqual(first["properties"]["dpcpp"], {"target": "spir64", "compile-opts": "-g -O1", "link-opts": "-l"})
        self.assertEqual((first["properties"]["mine"], first["properties"]["empty"]), ({"number": 7}, {}))
        self.assertEqual((second["container"], second["kernels"]), (0, []))
        self.assertEqual(self.images(*arguments), [self.read("one.spv"), self.read("two.spv")])

    def test_wrapper_objects_and_stripped_files(self):
        self.write("main.c", "void __sycl_register_lib(void) {}\nvoid __sycl_unregister_lib(void) {}\nint main(void) {}")
        for compress, codec in (([], "none"), (["-offload-compress"], "zstd")):
            self.wrap(*compress)
            self.assert_wrapped("w.o")
            self.assert_wrapped("w.o", "--deep")
            self.assertEqual(self.fields("compression", "w.o"), [codec, codec])
            for linker in linkers():
                for kind in (["-shared"], ["-no-pie", "main.c"]):
                    self.sh("cc", "-s", *linker, *kind, "-o", "linked", "w.o")
                    self.assert_wrapped("linked")

    def test_wrapping_again_loses_nothing(self):
        self.wrap("-kind=sycl", "-target=spir64_gen", "-format=native", "one.spv", "one.sym", batch=False)
        names = "target kernels requires properties size"
        self.assertEqual(self.fields("properties", "w.o")[0]["dpcpp"],
                         {"target": "spir64_gen", "format": 1, "manifest": {"hex": self.read("one.sym").hex()}})
        self.offpack("wrap", "--runtime", "sycl", "-o", "again.o", "w.o")
        self.assertEqual(self.fields(names, "again.o", "--kernels"), self.fields(names, "w.o", "--kernels"))
        self.wrap("-offload-compress")
        for options in ([], ["--abi", "3"], ["--large-threshold", "1"]):
            self.offpack("wrap", "--runtime", "sycl", *options, "-o", "again.o", "w.o")
            self.sh("cc", "-shared", "-s", "-o", "again.so", "again.o")
            self.assert_wrapped("again.so")

    def test_version_3_and_new_entries(self):
        self.write("one.spv", SPIRV)
        source = """.section .data.rel.ro,"aw"
            .short 1, 1, 0, 0; .quad image, 0, 0
            image: .short {version}; .byte 4, 2; .long 0; .quad target, 0, 0, begin, {end}, entries, begin, 0, 0
            entries: .quad 0; .short 1, 8; .long 0; .quad 0, name, 0, 0, 0
            begin: .incbin "one.spv"
            end: target: .asciz "spir64"
            name: .asciz "kernel"
            .balign 8; .quad __sycl_register_lib"""
        self.assemble("a.o", source.format(version=3, end="end"))
        self.assertEqual(self.fields("version kernels properties", "a.o", "--kernels"),
                         [(3, ["kernel"], {"dpcpp": {"target": "spir64", "format": 2}})])
        for version, end, message in ((4, "end", "version 4"), (3, "end + 9999", "image 0: the pointer to its bytes")):
            self.assemble("a.o", source.format(version=version, end=end))
            self.assertIn(message, self.offpack("dump", "a.o", status=2).stderr)

    def test_a_program_holds_what_the_runtime_registers(self):
        environment = peers.dpcpp_environment()
        self.sh(peers.dpcpp(), "-fsycl", "-O1", "-s", "-fsycl-device-code-split=per_kernel", "-o", "program",
                FIXTURES / "host_files" / "kernels.cpp", env=environment)
        self.sh("./program", env={**environment, "SYCL_DUMP_IMAGES": "1"})
        self.assertCountEqual(self.images("program"), [path.read_bytes() for path in self.dir.glob("sycl_*")])
        needs = {re.search("halve|clear", kernels[0])[0]: aspects
                 for kernels, aspects in self.fields("kernels requires", "program", "--kernels")}
        self.assertEqual(needs, {"halve": ["fp64"], "clear": []})
