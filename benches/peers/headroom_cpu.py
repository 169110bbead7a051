"""`headroom_cpu.py LOG`: for each compressor named on stdin, prints the CPU seconds of a run."""

import sys
import time
from pathlib import Path

from headroom.transforms.log_compressor import LogCompressor, LogCompressorConfig
from headroom.transforms.text_crusher import TextCrusher

text = Path(sys.argv[1]).read_text(encoding="utf-8")
# Headroom's store of originals is off, because it would only slow Headroom down.
compressors = {"log": LogCompressor(LogCompressorConfig(enable_ccr=False)), "text": TextCrusher()}

for name in sys.stdin:
    start = time.process_time()
    result = compressors[name.strip()].compress(text)
    seconds = time.process_time() - start
    assert len(result.compressed) < len(text)
    print(seconds, flush=True)
