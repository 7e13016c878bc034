"""The jobs of features.py, each with its peer or its floor, and the files that they read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from compare import Command, run

FFMPEG = ["ffmpeg", "-nostdin", "-v", "error", "-y"]
X264 = ["-c:v", "libx264", "-preset", "medium"]
RUNGS = ["26.mp4", "30.mp4", "34.mp4", "half.mp4"]
PQ = {"reference-transfer": "pq", "distorted-transfer": "pq"}


@dataclass(frozen=True)
class Job:
    verb: str
    paths: Sequence[str]
    options: dict[str, str] = field(default_factory=dict)
    arguments: Sequence[str] = ()
    """For FFmpeg."""


@dataclass(frozen=True)
class Feature:
    name: str
    job: Job
    kind: str
    """"libvmaf", "piped" or "ffmpeg" for a peer. A floor is "kernels", "codec" or "plain"."""
    other: Sequence[str] | Job = ()
    """The arguments of libvmaf or of FFmpeg, or the plainer job."""


def score(*paths: str, **options: str) -> Job:
    return Job("score", paths or ("ref.y4m", "dis.y4m"), options)


def decoding(*paths: str) -> list[str]:
    maps = [word for i in range(len(paths)) for word in ("-map", f"{i}:v")]
    return [*(word for path in paths for word in ("-i", path)), *maps, "-f", "null", "-"]


def features() -> list[Feature]:
    pair, deep = ["-r", "ref.y4m", "-d", "dis.y4m"], ["ref10.y4m", "dis10.y4m"]
    deep_pair = ["-r", deep[0], "-d", deep[1]]
    encoded = score("ref.y4m", "30.mp4")
    to_93 = {"target": "vmaf=93", "output": "out.mp4"}
    plain_encode = ["-i", "master.mp4", *X264, "-crf", "26", "out.mp4"]
    return [
        Feature("VMAF v0", score(model="v0"), "libvmaf", pair),
        Feature(
            "VMAF v1", score(*deep, model="v1"), "libvmaf", [*deep_pair, "-m", "version=vmaf_v1.0.16_3d0h"]
        ),
        Feature("HDR VMAF", score(*deep, model="hdr", **PQ), "piped"),
        Feature(
            "psnr",
            score(metric="psnr"),
            "ffmpeg",
            ["-i", "ref.y4m", "-i", "dis.y4m", "-lavfi", "psnr", "-f", "null", "-"],
        ),
        *(
            Feature(name, score(metric=name), "libvmaf", [*pair, "-n", "--feature", name])
            for name in ("float_ssim", "float_ms_ssim", "psnr_hvs", "ciede", "cambi")
        ),
        *(
            Feature(name, score(metric=name), "kernels")
            for name in ("ssimulacra2", "butteraugli", "cvvdp", "xpsnr")
        ),
        *(Feature(name, score(*deep, metric=name, **PQ), "kernels") for name in ("pu21_ssim", "delta_e_itp")),
        Feature("H.264 pair", score("master.mp4", "30.mp4"), "piped"),
        Feature("ProRes master", score("master.mov", "30.mp4"), "piped"),
        Feature("Ladder", score("master.mp4", *RUNGS), "piped"),
        Feature("HLS", score("ref.y4m", "30.m3u8"), "plain", encoded),
        Feature("Late start", score("ref.y4m", "late.mp4"), "plain", encoded),
        Feature("Cropped", score("ref.y4m", "cropped.mp4", crop="true"), "plain", encoded),
        Feature("Interlaced", score("woven.mp4", "unwoven.mp4"), "plain", score("master.mp4", "30.mp4")),
        Feature(
            "Subsampled by 5",
            score("master.mp4", "30.mp4", subsample="5"),
            "codec",
            decoding("master.mp4", "30.mp4"),
        ),
        Feature(
            "A range of 4",
            score("master.mp4", "30.mp4", frames="16:20"),
            "codec",
            decoding("master.mp4", "30.mp4"),
        ),
        Feature("Stills", score("png", "jpg", metric="psnr"), "codec", decoding("png/%d.png", "jpg/%d.jpg")),
        Feature("HTML", score("ref.y4m", "30.mp4", html="out.html"), "plain", encoded),
        Feature("CSV", score("ref.y4m", "30.mp4", csv="out.csv"), "plain", encoded),
        Feature("Signed report", score("ref.y4m", "30.mp4", json="out.json", key="key"), "plain", encoded),
        Feature("merge", Job("merge", ["head.json", "tail.json"]), "plain", Job("--version", [])),
        Feature("compare", Job("compare", ["all.json", "all.json"]), "plain", Job("--version", [])),
        Feature("pack", Job("pack", ["out"], {"source": "ref.y4m", "floor": "30.mp4"}), "plain", encoded),
        Feature("verify", Job("verify", ["package"], {"source": "ref.y4m"}), "plain", encoded),
        Feature(
            "unpack", Job("unpack", ["package"], {"output": "out.y4m"}), "plain", Job("verify", ["package"])
        ),
        Feature("encode", Job("encode", ["master.mp4"], to_93, X264), "codec", plain_encode),
        Feature(
            "ladder", Job("ladder", ["master.mp4"], {**to_93, "output": "out"}, X264), "codec", plain_encode
        ),
    ]


def make_files(footage: Path, isobit: Path, width: int, height: int, frames: int) -> None:
    """In the current folder. Small footage is tiled, which keeps its detail."""

    def ffmpeg(source: str | Path, *words: str) -> None:
        run([*FFMPEG, "-i", source, "-an", "-strict", "-1", *words])

    quick = ["-c:v", "libx264", "-preset", "veryfast", "-crf"]
    tiles = f"split=6,hstack=6,split=6,vstack=6,crop={width}:{height}:0:0,setsar=1,format=yuv420p"
    ffmpeg(footage, "-filter_complex", tiles, "-frames:v", str(frames), "ref.y4m")
    for name, crf in [("master", "14"), ("26", "26"), ("30", "30"), ("34", "34")]:
        ffmpeg("ref.y4m", *quick, crf, f"{name}.mp4")
    for name, chain in [
        ("half", "scale=iw/2:ih/2"),
        ("late", "trim=start_frame=3,setpts=PTS-STARTPTS"),
        ("cropped", "crop=iw:ih-40"),
    ]:
        ffmpeg("ref.y4m", "-vf", chain, *quick, "30", f"{name}.mp4")
    ffmpeg("ref.y4m", "-vf", "interlace", "-flags", "+ilme+ildct", *quick, "14", "woven.mp4")
    ffmpeg("woven.mp4", "-vf", "bwdif", *quick, "30", "unwoven.mp4")
    ffmpeg("ref.y4m", "-c:v", "prores_aw", "master.mov")
    ffmpeg("30.mp4", "dis.y4m")
    ffmpeg("30.mp4", "-c", "copy", "-hls_playlist_type", "vod", "30.m3u8")
    for name in ("ref", "dis"):
        ffmpeg(f"{name}.y4m", "-pix_fmt", "yuv420p10le", f"{name}10.y4m")
    for kind in ("png", "jpg"):
        Path(kind).mkdir()
        ffmpeg("ref.y4m", "-frames:v", "12", f"{kind}/%d.{kind}")
    run([isobit, "keygen", "key"])
    run([isobit, "pack", "--source", "ref.y4m", "--floor", "30.mp4", "-o", "package"])
    scoring: Command = [isobit, "score", "--metric", "psnr", "ref.y4m"]
    run([*scoring, *RUNGS, "--json", "all.json"])
    for name, span in [("head", "0:12"), ("tail", f"12:{frames}")]:
        run([*scoring, "30.mp4", "--frames", span, "--json", f"{name}.json"])
