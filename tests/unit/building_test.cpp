#include <gmock/gmock.h>

#include "build/compiler_flags.hpp"
#include "porting/expression.hpp"
#include "porting/source_text.hpp"

namespace cudamedic {
namespace {

std::string retargeted(std::string_view command, std::string_view targets,
                       const std::vector<int>& thresholds = {}, bool keeps_minimum = false) {
  const build::TargetPolicy policy{parse_gpu_code(words(targets)), thresholds, thresholds, 2};
  return replace_all(
      join(build::for_targets(to_strings(words(command)), policy, keeps_minimum), " "),
      "-gencode=arch=", "");
}

TEST(NvccFlags, EveryWayToNameAnArchitectureGivesWay) {
  for (const auto* flags :
       {"-gencode arch=compute_35,code=sm_35 -gencode=arch=compute_90,code=[sm_90,compute_90]",
        "-arch sm_52", "-arch=native --threads 4",
        "--gpu-architecture=compute_60 --gpu-code=sm_61 -t0",
        "--generate-code=arch=compute_70,code=\"sm_70,compute_70\" --threads=8", ""})
    EXPECT_EQ(retargeted(std::string("-c a.cu ") + flags, "sm_86"), "-c a.cu compute_86,code=sm_86")
        << flags;
}

TEST(NvccFlags, SeveralTargetsShareTheThreads) {
  EXPECT_EQ(retargeted("-c a.cu", "sm_75 sm_86 sm_90 compute_90"),
            "-c a.cu compute_75,code=sm_75 compute_86,code=sm_86 compute_90,code=sm_90 "
            "compute_90,code=compute_90 --threads=2");
}

TEST(NvccFlags, AnArchitectureThatTheSourceNeedsIsKept) {
  const auto* both =
      "a.cu -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90a,code=sm_90a";
  EXPECT_EQ(retargeted(both, "sm_90"), "a.cu compute_90a,code=sm_90a");
  EXPECT_EQ(retargeted(both, "sm_86"), "a.cu compute_86,code=sm_86");
  EXPECT_EQ(retargeted("a.cu -arch=sm_90a", "sm_120"), "a.cu compute_90a,code=sm_90a");
  EXPECT_EQ(retargeted("a.cu -arch=sm_100f", "sm_103"), "a.cu compute_100f,code=sm_100f");
  EXPECT_EQ(retargeted(both, "sm_86", {80}), "a.cu compute_80,code=sm_80");
  EXPECT_EQ(retargeted("a.cu -gencode arch=compute_60,code=sm_70", "sm_86"),
            "a.cu compute_60,code=sm_86");
  // Its author's own GPU is no need, unless the code differs or does not compile.
  EXPECT_EQ(retargeted(both, "sm_75", {60}), "a.cu compute_75,code=sm_75");
  EXPECT_EQ(retargeted(both, "sm_75", {80}), "a.cu compute_80,code=sm_80");
  EXPECT_EQ(retargeted(both, "sm_75", {}, true), "a.cu compute_80,code=sm_80");
}

TEST(NvccFlags, OtherKindsOfOutputKeepTheirForm) {
  EXPECT_EQ(retargeted("--version", "sm_86"), "--version");
  EXPECT_EQ(retargeted("-cubin a.cu -arch=sm_70", "sm_86"), "-cubin a.cu -arch=sm_70");
  EXPECT_EQ(retargeted("-ptx a.cu -arch=sm_50", "sm_75 sm_86"),
            "-ptx a.cu compute_75,code=compute_75");
  EXPECT_EQ(retargeted("-dlink a.o -arch=sm_50", "sm_86"), "-dlink a.o compute_86,code=sm_86");
  EXPECT_EQ(retargeted("-dc a.cu -gencode arch=compute_70,code=lto_70", "sm_86"),
            "-dc a.cu compute_86,code=lto_86");
  EXPECT_EQ(retargeted("a.cu -Xlinker -t -O3", "sm_86"),
            "a.cu -Xlinker -t -O3 compute_86,code=sm_86");
}

TEST(CompilerFlags, WarningsDoNotStopTheBuild) {
  using testing::ElementsAre;
  EXPECT_THAT(build::without_fatal_warnings({"-Werror", "a.cpp"}, false),
              ElementsAre("-Werror", "a.cpp", "-Wno-error"));
  EXPECT_THAT(build::without_fatal_warnings(
                  {"-Werror", "all-warnings", "-Xcompiler", "-Werror", "a.cu"}, true),
              ElementsAre("-Xcompiler", "-Werror", "a.cu", "-Xcompiler=-Wno-error"));
}

TEST(SourceText, CommentsAndStringsAreNoCode) {
  EXPECT_EQ(porting::code_of("a(\"b\\\"//\", 1'000, '\"'); // c\n/* d */e R\"x()\")x\" f", "c++"),
            "a(\"     \", 1'000, ' ');     \n       e R\"      \" f");
  EXPECT_EQ(porting::code_of("#include \"a.h\"", "c++"), "#include \"a.h\"");
  EXPECT_EQ(porting::code_of("a('#', '''b\n'c''') # d", "python"), "a(' ', ''' \n  ''')    ");
  EXPECT_EQ(porting::code_of("a('#') # d", "setup"), "a('#')    ");
  EXPECT_EQ(porting::code_of("a $# \" #\" # b", "make"), "a $# \" #\"    ");
}

TEST(SourceText, IncludesGoBeforeTheFirstCode) {
  const auto with_header = [](const std::string& text) {
    return porting::with_preamble(text, "c++", {"<a>"}, "", "");
  };
  EXPECT_EQ(with_header("// c\n#pragma once\n#define N 3\n"),
            "// c\n#pragma once\n#include <a>\n#define N 3\n");
  EXPECT_EQ(with_header("#ifndef G\r\n#define G\r\nx\r\n#endif\r\n"),
            "#ifndef G\r\n#define G\r\n#include <a>\r\nx\r\n#endif\r\n");
  EXPECT_EQ(with_header("\xEF\xBB\xBFx"), "\xEF\xBB\xBF#include <a>\nx");
  EXPECT_EQ(with_header("/* c\n*/ x"), "/* c\n*/ \n#include <a>\nx");
  EXPECT_EQ(with_header("#include <a>\nx"), "#include <a>\nx");
  EXPECT_EQ(with_header("#define MODE 1\n#include <b>\n"),
            "#define MODE 1\n#include <a>\n#include <b>\n");
  const std::string ported = "#ifndef PORTED_X\n#define PORTED_X\n#include <c>\nx\n#endif\n";
  EXPECT_EQ(with_header(ported + "#include <b>\n"), ported + "#include <a>\n#include <b>\n");
  // A default for a macro is no include guard.
  const std::string defaults = "#ifndef N\n#define N\nx\n#endif\n#if M\n#endif\n";
  EXPECT_EQ(with_header(defaults), "#include <a>\n" + defaults);
  EXPECT_EQ(porting::with_preamble("#!x\n'''a\nb'''\nfrom __future__ import (c,\n d)\ne\n",
                                   "python", {"import f"}, "", ""),
            "#!x\n'''a\nb'''\nfrom __future__ import (c,\n d)\nimport f\ne\n");
}

TEST(PortPatterns, AnArgumentHasBalancedBrackets) {
  const std::string text = "f(g(a, b[1]), c);";
  const auto found = porting::Expression(R"(f\(({arg}),({arg})\))").find_all(text);
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(porting::expanded(R"(\2\\\1)", found[0], text), " c\\g(a, b[1])");
}

}  // namespace
}  // namespace cudamedic
