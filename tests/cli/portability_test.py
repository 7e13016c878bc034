"""Only src/base calls the system, so that another system needs another base and nothing more."""

import re
import unittest
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "src"
# Energy counters, dma-bufs, sync files and the glue of NVIDIA's driver are Linux's by nature.
OF_LINUX = ("base/", "meter/", "fabric/descriptor.cpp", "fabric/host_fences.cpp", "fabric/cuda/cuda.cpp")
HEADERS = "dirent|dlfcn|fcntl|fnmatch|glob|iconv|poll|pthread|pwd|sched|signal|spawn|strings|termios|unistd"
USES_THE_SYSTEM = re.compile(
    rf"#include <(({HEADERS}|(sys|linux|asm)/\w+)\.h|csignal)>"
    r'|"/(proc|sys)/'
    r"|(?<![\w>])::(open|close|read|write|stat|fcntl|dup)\("
    r"|\b(fileno|fdopen|popen|mkstemp|mkdtemp|realpath|setenv|strcasecmp|isatty|getpid|sysconf|posix_\w+)\("
)


class Portability(unittest.TestCase):
    def test_only_base_calls_the_system(self):
        sources = [path for path in SOURCES.rglob("*") if path.suffix in (".h", ".cpp")]
        uses = [
            f"{path.relative_to(SOURCES)}: {found[0]}"
            for path in sources
            for found in USES_THE_SYSTEM.finditer(path.read_text())
        ]
        self.assertIn("base/library.cpp: #include <dlfcn.h>", uses)
        self.assertEqual([use for use in uses if not use.startswith(OF_LINUX)], [], "Call src/base instead.")
