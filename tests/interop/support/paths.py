"""Where `run` installs things."""

from pathlib import Path

SUITE = Path(__file__).resolve().parents[1]
ROOT = SUITE.parents[1]
CACHE = ROOT / "target" / "interop"
PACKAGES = CACHE / "node" / "node_modules"

NODE = str(PACKAGES / ".bin" / "node")
PYTHON = str(CACHE / "python" / "bin" / "python")
PYTHON_MCP1 = str(CACHE / "python-mcp1" / "bin" / "python")
PYTHON_FRAMEWORKS = str(CACHE / "python-frameworks" / "bin" / "python")
