"""Times files of one hour and of ten: all of each, and an excerpt near its end."""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

MINUTE = "-f lavfi -i testsrc2=s=176x144:r=25:d=64 -f lavfi -i sine=d=64:r=48000 -g 50 -b:v 60k"
H264 = "-c:v libx264 -c:a aac -b:a 24k clip.mp4"
KINDS = {  # By the end of the name: the clip that is repeated, and how.
    "mp4": (H264, ""),
    "fragments.mp4": (H264, "-movflags frag_keyframe+empty_moov"),
    "mkv": (H264, ""),
    "no-index.mkv": (H264, "-live 1"),
    "ts": (H264, ""),
    "flv": (H264, ""),
    "vob": ("-c:v mpeg2video -bf 2 -c:a mp2 -b:a 32k clip.mkv", ""),
    "avi": ("-c:v mpeg4 -bf 2 -c:a mp2 -b:a 32k clip.avi", ""),
    "wmv": ("-b:a 24k clip.wmv", ""),
    "ogv": ("-an clip.ogv", ""),
    "ivf": ("-an -c:v libvpx clip.ivf", ""),
}


def measure(command, folder):
    """Returns its seconds, and its peak memory in MB."""
    began = time.monotonic()
    with tempfile.TemporaryFile("w+") as said:
        process = subprocess.Popen(command, cwd=folder, stderr=said)
        _, status, usage = os.wait4(process.pid, 0)
        said.seek(0)
        if status != 0:
            raise SystemExit(f"{command} failed:\n{said.read()}")
    return time.monotonic() - began, usage.ru_maxrss / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edgepipe", type=lambda name: Path(name).resolve())
    parser.add_argument("--whole", nargs="*", default=["ts"], choices=KINDS)
    arguments = parser.parse_args()
    run = [arguments.edgepipe, "run", "empty.yaml", "--device", "cpu", "--overwrite"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "empty.yaml").write_text("stages: []")
        for kind, (clip, options) in KINDS.items():
            measure(f"ffmpeg -y {MINUTE} {clip}".split(), folder)
            for hours in (1, 10) if kind in arguments.whole else (10,):
                length = 3600 * hours
                repeat = f"-stream_loop -1 -i {clip.split()[-1]} -t {length} -c copy {options}"
                measure(f"ffmpeg -y {repeat} long.{kind}".split(), folder)
                job = [*run, "-i", f"long.{kind}", "-o", "result.mkv"]
                seconds, _ = measure([*job, "--start", str(length - 10), "--duration", "1"], folder)
                line = f"{kind:14}{hours:3} h   excerpt {seconds:.2f} s"
                if kind in arguments.whole:
                    line += "   whole {:.1f} s, {:.0f} MB".format(*measure(job, folder))
                print(line, flush=True)
                Path(folder, f"long.{kind}").unlink()


if __name__ == "__main__":
    main()
