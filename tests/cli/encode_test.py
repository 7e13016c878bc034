"""`isobit encode` on generated titles."""

import json
import re
import unittest

from program import built_in_models
from titles import FIRSTS, FRAMES, TitleTest

COMMAND = ("encode", "title.y4m", "-o", "out.mp4", "--target", "psnr_y=36")
ROUGH = "--target psnr_y=36 --tolerance 9"
# The lines of shell that tell a shot's encode from FFmpeg's other work, and that shot's start.
AT_SHOT = 'case "$*" in *"-itsoffset {:.6f} "*pipe:0*) {};; esac'


class Encoders(TitleTest):
    def test_each_encoder_brings_each_shot_to_the_target(self):
        for name, codec, options in [
            ("x264.mp4", "h264", "-c:v libx264"),
            ("x265.mp4", "hevc", "-c:v libx265 -preset ultrafast -tag:v hvc1"),
            ("svt.mkv", "av1", "-c:v libsvtav1 -preset 11"),
            ("vp9.webm", "vp9", "-cpu-used 5"),
        ]:
            with self.subTest(name):
                result = self.made("title.y4m", name, options)
                self.assert_on_target(result)
                self.assert_plays(name)
                shots = result["encode"]["shots"]
                self.assertEqual((result["codec"], [shot["first"] for shot in shots]), (codec, FIRSTS))
                self.assertGreater(len({shot["setting"] for shot in shots}), 1)
                self.assertEqual(self.times(name), [round(i / 25, 6) for i in range(FRAMES)])
                self.assertEqual(result["encode"]["probe_frames_encoded"] > 0, codec == "h264")
                self.assertEqual(result["digest"], self.scored(name, "--metric", "psnr")["digest"])
        self.assertEqual(self.stream("x264.mp4")["codec_tag_string"], "avc1")
        self.assertEqual(self.stream("x265.mp4")["codec_tag_string"], "hvc1")

    def scored(self, name, *flags):
        return json.loads(self.isobit("score", "title.y4m", name, *flags, "--json", "-").stdout)["results"][0]

    @unittest.skipUnless("vmaf_v0.6.1" in built_in_models(), "needs VMAF's model")
    def test_vmaf_is_met_closely_at_the_edges_of_shots_too(self):
        result = self.made("title.y4m", "out.mp4", flags="--target vmaf=88 --tolerance 0.4")
        self.assertEqual(result["digest"], self.scored("out.mp4")["digest"])
        for shot in result["encode"]["shots"]:
            self.assertAlmostEqual(shot["score"], 88, delta=0.4)

    def test_parameter_sets_that_differ_go_with_each_key_frame(self):
        result = self.made("title.y4m", "out.mp4", "-preset veryfast -x264-params stitchable=0")
        self.assert_on_target(result)
        self.assert_plays("out.mp4")
        self.assertEqual(self.stream("out.mp4")["codec_tag_string"], "avc3")

    def test_another_encoder_takes_a_knob(self):
        self.assert_refused(2, ["mpeg4", "--knob"], *COMMAND, "--", "-c:v", "mpeg4")
        flags = "--target psnr_y=36 --tolerance 1.5 --knob q:v=1:31"
        self.assert_on_target(self.made("title.y4m", "out.mkv", "-c:v mpeg4", flags), tolerance=1.5)

    def test_one_setting_for_the_title(self):
        result = self.made("title.y4m", "out.mp4", flags="--target psnr_y=36 --per title")
        self.assertEqual(len({shot["setting"] for shot in result["encode"]["shots"]}), 1)
        self.assertAlmostEqual(result["pooled"]["psnr_y"]["mean"], 36, delta=0.5)
        self.assertEqual(result["warnings"], [])

    def test_black_takes_an_ordinary_setting_and_is_listed(self):
        source = self.ffmpeg("-i title.y4m -vf tpad=stop=12:color=black", "black.y4m")
        result = self.made(source, "out.mp4", "-preset medium")
        *others, black = result["encode"]["shots"]
        self.assertEqual([shot["reached"] for shot in (*others, black)], [True] * 3 + [False])
        self.assertTrue(15 < black["setting"] < 40 and black["tries"] == 1, black)
        self.assertEqual(result["warning_codes"], ["target"])
        self.assert_warns(result, "frames 48 to 59")


class Sources(TitleTest):
    def test_open_gops_with_late_sound(self):
        sound = "-itsoffset 0.3 -f lavfi -i sine=d=1.5"
        coding = "-c:v libx264 -qp 4 -x264-params open-gop=1:keyint=10:scenecut=0 -c:a aac"
        source = self.ffmpeg(f"-i title.y4m {sound} {coding}", "source.ts")
        self.assert_on_target(self.made(source, "out.mp4"))
        self.assert_plays("out.mp4")
        lags = [self.times(name, "a")[0] - self.times(name)[0] for name in (source, "out.mp4")]
        self.assertAlmostEqual(*lags, delta=0.002)

    def sound(self, name):
        """When the first sample is heard, counted from the first picture, and the samples as bytes."""
        samples = self.read(self.ffmpeg(f"-i {name} -f u8", "sound.raw"))
        return self.times(name, "a")[0] - self.times(name)[0], samples

    def cues(self, name):
        """When each subtitle starts, counted from the first picture. MP4 fills gaps with two bytes."""
        packets = self.probe(name, "packet=pts_time,size", "s")["packets"]
        return [float(cue["pts_time"]) - self.times(name)[0] for cue in packets if int(cue["size"]) > 2]

    def test_what_an_edit_list_hides_is_left_out_and_priming_stays(self):
        self.write(
            "words.srt", b"1\n00:00:00,200 --> 00:00:00,600\nGone\n\n2\n00:00:01,200 --> 00:00:01,400\nKept\n"
        )
        inputs = "-i title.y4m -f lavfi -i sine=r=48000:d=0.5,adelay=1400 -i words.srt"
        whole = self.ffmpeg(f"{inputs} -qp 4 -c:s mov_text", "whole.mp4")
        cut = self.ffmpeg(f"-ss 0.4 -i {whole} -map 0 -c copy", "cut.mp4")
        for name, options in [("out.mkv", ""), ("out.webm", "-cpu-used 5"), ("out.mp4", "")]:
            with self.subTest(name):
                self.made(cut, name, options, ROUGH)
                start, samples = self.sound(name)
                silence = next(i for i, sample in enumerate(samples) if abs(sample - 128) > 8)
                self.assertAlmostEqual(start, 0, delta=0.025)
                self.assertAlmostEqual(start + silence / 48000, 1, delta=0.01)
                self.assertLess(self.times(name)[0], 0.025)
                (cue,) = self.cues(name)
                self.assertAlmostEqual(cue, self.cues(cut)[-1], delta=0.002)
        self.made(whole, "out.mkv", flags=ROUGH)
        counts = [len(self.probe(name, "packet=size", "a")["packets"]) for name in (whole, "out.mkv")]
        self.assertEqual(*counts)

    def test_a_variable_rate_is_kept_and_long_shots_are_cut(self):
        stretch = "settb=1/1000,setpts=(N*40+gt(N\\,4)*(N-4)*860)"
        coding = "-fps_mode passthrough -enc_time_base 1:1000 -c:v libvpx -cpu-used 8 -b:v 2M -c:a libvorbis"
        source = self.ffmpeg(f"-i title.y4m -f lavfi -i sine=d=1 -vf {stretch} {coding}", "source.webm")
        result = self.made(source, "out.mp4")
        self.assert_on_target(result)
        wanted, times = self.times(source), self.times("out.mp4")
        for got, want in zip(times, wanted, strict=True):
            self.assertAlmostEqual(got - times[0], want - wanted[0], delta=1e-4)
        for shot in result["encode"]["shots"][:-1]:
            self.assertLessEqual(times[shot["first"] + shot["frames"]] - times[shot["first"]], 10)
        self.assertEqual(self.stream("out.mp4", "a")["codec_name"], "aac")

    def test_an_hdr_master_keeps_its_tags_through_the_users_scaling(self):
        tags = "-color_primaries bt2020 -color_trc smpte2084 -colorspace bt2020nc -color_range tv"
        display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
        coding = f"-c:v libx265 -preset ultrafast -x265-params log-level=error:qp=4:master-display={display}"
        source = self.ffmpeg(f"-i title.y4m -pix_fmt yuv420p10le {tags} {coding}:max-cll=900,300", "hdr.mp4")
        options = "-c:v libx265 -preset ultrafast -vf scale=240:144"
        self.assert_on_target(self.made(source, "out.mkv", options, "--target psnr_y=32"), 32)
        wanted, stream = self.stream(source), self.stream("out.mkv")
        for name in ("pix_fmt", "color_range", "color_space", "color_transfer", "color_primaries"):
            self.assertEqual(stream[name], wanted[name])
        self.assertEqual((stream["width"], stream["height"]), (240, 144))
        in_container = self.probe("out.mkv", "stream_side_data")["streams"][0]["side_data_list"]
        self.assertIn(900, [data.get("max_content") for data in in_container])
        self.ffmpeg("-i out.mkv -c copy", "bare.hevc")
        in_bitstream = self.probe("bare.hevc", "frame_side_data")["frames"][FIRSTS[-1]]["side_data_list"]
        self.assertIn("34000/50000", [data.get("red_x") for data in in_bitstream])

    def test_the_last_frame_keeps_its_length_after_a_gap(self):
        gap = "-vf setpts=PTS+gt(N\\,17)*8/TB -fps_mode passthrough -qp 4"
        self.made(self.ffmpeg(f"-i title.y4m {gap}", "gap.mkv"), "out.mp4", flags=ROUGH)
        self.assertAlmostEqual(self.seconds("out.mp4"), 8 + FRAMES / 25, delta=0.002)

    def seconds(self, name):
        return float(self.probe(name, "format=duration")["format"]["duration"])

    def test_a_broken_clock_is_refused_and_the_remedy_works(self):
        coding = "-i title.y4m -f lavfi -i sine=d=1.92 -c:v libx264 -preset ultrafast -c:a aac"
        first = self.read(self.ffmpeg(coding, "first.ts"))
        for second in (first, self.read(self.ffmpeg(f"{coding} -output_ts_offset 600", "late.ts"))):
            self.write("joined.ts", first + second)
            self.assert_refused(
                1, ["joined.ts", "clock jumps", "-c copy"], "encode", "joined.ts", *COMMAND[2:]
            )
        self.made(self.ffmpeg("-i joined.ts -map 0:v -map 0:a? -c copy", "whole.mkv"), "out.mp4", flags=ROUGH)
        self.assertAlmostEqual(self.seconds("out.mp4"), 2 * FRAMES / 25, delta=0.1)

    def test_the_search_and_the_proof_treat_the_fields_alike(self):
        woven = "-f lavfi -i testsrc2=s=160x96:r=50:d=2,scroll=h=0.02,interlace -flags +ildct -qp 4"
        source = self.ffmpeg(woven, "woven.mkv")
        for filters in ("", "-vf hqdn3d=1", "-vf yadif"):
            with self.subTest(filters):
                result = self.made(source, "out.mp4", f"-preset veryfast {filters}", "--target psnr_y=33")
                self.assertNotIn("target", result["warning_codes"])
                self.assertEqual("deinterlaced" in str(result["conversions"]), "yadif" in filters)

    def test_the_tag_names_the_matrix_of_the_samples(self):
        green = "-f lavfi -i color=0x00c000:s=96x64:d=0.12,format=rgb24"
        rgb = self.ffmpeg(f"{green} -c:v png", "rgb.mov")
        yuv = self.ffmpeg(
            f"{green} -vf scale=out_color_matrix=bt709,format=yuv420p -colorspace bt709", "yuv.mp4"
        )
        for source, options, matrix in [
            (rgb, "-pix_fmt yuv420p", "bt709"),
            (rgb, "-vf scale=144:96 -s 120x80", "bt709"),
            (rgb, "-vf format=yuv420p", "smpte170m"),
            (rgb, "-c:v libx264rgb", "gbr"),
            (yuv, "-vf scale=out_color_matrix=bt601:out_range=pc", "smpte170m"),
            (yuv, "-vf format=gbrp", "bt709"),
            (yuv, "-vf scale=144:96", "bt709"),
        ]:
            with self.subTest(source=source, options=options):
                self.made(source, "out.mp4", f"-preset veryfast {options}", f"{ROUGH} --knob crf=10:11")
                self.assertEqual(self.stream("out.mp4")["color_space"], matrix)
                shown = self.read(self.ffmpeg("-i out.mp4 -pix_fmt rgb24 -f rawvideo", "shown.rgb"))
                for got, want in zip(shown[:3], (0, 192, 0), strict=True):
                    self.assertAlmostEqual(got, want, delta=6)

    def test_sound_and_subtitles_are_kept_unless_they_are_dropped(self):
        self.write("words.srt", b"1\n00:00:00,100 --> 00:00:00,300\nWords\n")
        inputs = "-i title.y4m -f lavfi -i anullsrc=cl=5.1(side) -i words.srt"
        source = self.ffmpeg(f"{inputs} -t 0.4 -c:v ffv1 -c:a ac3 -c:s copy", "source.mkv")
        for name, options, codecs in [
            ("out.mkv", "", ["ac3", "subrip"]),
            ("out.mp4", "-map 0:s", ["ac3", "mov_text"]),
            ("out.mp4", "-map 0:2", ["ac3", "mov_text"]),
            ("out.mp4", "-map 0:a:0 -sn", ["ac3"]),
            ("out.webm", "-cpu-used 5", ["opus", "webvtt"]),
        ]:
            with self.subTest(name=name, options=options):
                self.made(source, name, options, ROUGH)
                streams = [self.probe(name, "stream", kind)["streams"] for kind in "as"]
                self.assertEqual([stream["codec_name"] for kind in streams for stream in kind], codecs)
        done = self.isobit("ladder", source, "-o", "rungs", *ROUGH.split(), "--lowest", "36")
        self.assertIn("subrip are left out", str(done.stderr))

    def left_out(self, source, name, options=""):
        """The streams that an encode says it leaves out, other than subtitles."""
        done = self.isobit(
            "encode", source, "-o", name, *ROUGH.split(), "--metric", "psnr", "--", *options.split()
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return "".join(re.findall("the output leaves out (.*)", done.stderr.decode()))

    def test_attachments_and_cover_art_are_kept_or_named(self):
        self.write("serif.ttf", b"glyphs")
        self.ffmpeg("-i title.y4m -frames 1", "cover.png")
        font = "-attach serif.ttf -metadata:s:t:0 mimetype=application/x-truetype-font"
        cover = "-attach cover.png -metadata:s:t:1 mimetype=image/png"
        source = self.ffmpeg(f"-i title.y4m -t 0.4 -c:v ffv1 {font} {cover}", "source.mkv")
        font, cover = "the attachment serif.ttf", "the cover art in stream 2"
        for name, options, codecs, lost in [
            ("out.mkv", "", ["h264", "ttf"], cover),
            ("out.mkv", "-map 0:1", ["h264", "ttf"], cover),
            ("out.mkv", "-map -0:t", ["h264"], cover),
            ("out.mp4", "-tag:v avc1 -movflags +faststart", ["h264", "png"], font),
            ("out.mp4", "-map -0:v", ["h264"], font),
            ("out.mp4", "-movflags frag_keyframe+empty_moov", ["h264"], f"{font}, {cover}"),
            ("out.mp4", "-shortest", ["h264"], f"{font}, {cover}"),
            ("out.webm", "-cpu-used 5", ["vp9"], f"{font}, {cover}"),
        ]:
            with self.subTest(name=name, options=options):
                self.assertEqual(self.left_out(source, name, options), lost)
                streams = self.probe(name, "stream", "")["streams"]
                self.assertEqual([stream["codec_name"] for stream in streams], codecs)
                self.assertEqual(len(self.probe(name, "stream", "V")["streams"]), 1)

    def test_a_masters_timecode_chapters_and_language_are_kept(self):
        self.write("chapters.txt", b";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=4\ntitle=One\n")
        labels = "-timecode 10:00:00:05 -metadata:s:v language=fra"
        source = self.ffmpeg(f"-i title.y4m -i chapters.txt -t 0.4 -qp 4 {labels}", "master.mov")
        for name, options, timecode in [
            ("out.mp4", "", "10:00:00:05"),
            ("out.mkv", "", "10:00:00:05"),
            ("out.mp4", "-timecode 01:00:00:00", "01:00:00:00"),
        ]:
            with self.subTest(name=name, options=options):
                self.assertEqual(self.left_out(source, name, options), "")
                found = self.probe(name, "stream_tags:format_tags:chapter_tags")
                tags = found["format"]["tags"] | found["streams"][0]["tags"]
                self.assertEqual(
                    (tags.get("timecode") or tags["TIMECODE"], tags["language"]), (timecode, "fra")
                )
                self.assertEqual([chapter["tags"]["title"] for chapter in found["chapters"]], ["One"])
        self.made(source, "out.mp4", "-map_metadata -1", ROUGH)
        self.assertNotIn("timecode", self.stream("out.mp4")["tags"])

    def test_data_and_further_video_are_named(self):
        self.write("data.bin", b"readings")
        inputs = "-i title.y4m -f data -i data.bin -map 0 -map 0 -map 1"
        source = self.ffmpeg(f"{inputs} -t 0.4 -c:v libx264 -qp 4 -c:d copy", "source.ts")
        self.assertEqual(self.left_out(source, "out.mp4"), "video stream 1, data stream 2")
        self.assertEqual(self.left_out(source, "out.mp4", "-dn"), "video stream 1")

    def test_faulty_sound_options_fail_before_the_search(self):
        source = self.ffmpeg("-i title.y4m -itsoffset 1 -f lavfi -i sine=d=1 -c:v ffv1", "source.mkv")
        counter = self.script("counter", 'case "$*" in *pipe:0*) echo >> encodes;; esac')
        command = ("encode", source, "-o", "out.webm", *COMMAND[4:], "--ffmpeg", counter, "--")
        self.assert_refused(1, ["nope"], *command, "-c:a", "nope")
        self.assert_refused(1, ["WebM"], *command, "-c:a", "aac")
        self.assertEqual(self.read("encodes"), b"\n" * 2)

    def test_a_change_of_the_frames_is_refused(self):
        self.assert_refused(1, ["fewer frames"], *COMMAND, "--", "-vf", "fps=10")
        self.assert_refused(2, ["-r 30", "25"], *COMMAND, "--", "-r", "30")


class Runs(TitleTest):
    def test_the_jobs_and_an_interruption_change_nothing(self):
        whole = self.made("title.y4m", "whole.mkv", "", "--target psnr_y=36 --jobs 4")["encode"]
        before = self.names() | {"killer"}
        killer = self.script("killer", AT_SHOT.format(32 / 25, "kill -9 $PPID; exit 1"))
        flags = f"--target psnr_y=36 --jobs 1 --ffmpeg {killer}"
        self.assertEqual(self.isobit("encode", "title.y4m", "-o", "out.mkv", *flags.split()).returncode, -9)
        self.assertEqual(self.names() - before, {".out.mkv.isobit"})
        resumed = self.made("title.y4m", "out.mkv", "", flags.replace(killer, "ffmpeg"))["encode"]
        self.assertEqual(self.read("out.mkv"), self.read("whole.mkv"))
        self.assertEqual(resumed["shots"], whole["shots"])
        self.assertGreaterEqual(resumed["frames_resumed"], 32)
        self.assertEqual(resumed["frames_encoded"] + resumed["frames_resumed"], whole["frames_encoded"])
        self.assertEqual(self.names() - before, {"out.mkv"})

    def test_a_failing_encoder_is_quoted_with_its_shot(self):
        broken = self.script("broken", AT_SHOT.format(18 / 25, "echo the disk is on fire >&2; exit 3"))
        before = self.names()
        words = ["shot 2 of 3", "frames 18 to 31", "exit status 3", "the disk is on fire"]
        self.assert_refused(1, words, *COMMAND, "--ffmpeg", broken)
        self.assertLessEqual(self.names() - before, {".out.mp4.isobit"})

    def test_faulty_options_fail_at_once_and_leave_nothing(self):
        before = self.names()
        self.assert_refused(1, ["nonsense"], *COMMAND, "--", "-preset", "nonsense")
        self.assert_refused(
            1, ["out.webm", "WebM"], *COMMAND[:3], "out.webm", *COMMAND[4:], "--", "-c:v", "h264"
        )
        self.assert_refused(1, ["./none", "cannot run"], *COMMAND, "--ffmpeg", "./none")
        self.assert_refused(1, ["frames 5 to 12: its aspect", "--crop"], *COMMAND, "--", "-vf", "crop=96:96")
        self.assert_refused(2, ["-crf 23", "leave that out"], *COMMAND, "--", "-crf", "23")
        self.assert_refused(2, ["-t", "whole"], *COMMAND, "--", "-t", "1")
        self.assert_refused(2, ["other.mp4", "-o"], *COMMAND, "--", "other.mp4")
        self.assert_refused(2, ["sharpness"], *COMMAND[:5], "sharpness=3")
        for target in "psnr_y=1e308", "cambi=1e-320":
            self.assert_refused(2, [target, "expected a number from"], *COMMAND[:5], target)
        self.assert_refused(2, ["out.avi", ".mkv"], *COMMAND[:3], "out.avi", *COMMAND[4:])
        self.assertEqual(self.names(), before)

    def test_only_its_own_files_are_replaced(self):
        name = "a: $(b); -c.mp4"
        for _ in range(2):
            self.made("title.y4m", name, flags="--target psnr_y=36 --tolerance 9")
        (self.folder / name).rename(self.folder / "first.mp4")
        theirs = self.read(self.ffmpeg("-i first.mp4 -c copy", "out.mp4"))
        self.assert_refused(2, ["out.mp4", "--force"], *COMMAND)
        self.assert_refused(2, ["input"], "encode", "out.mp4", *COMMAND[2:], "--force")
        self.assertEqual(self.read("out.mp4"), theirs)
        self.made("title.y4m", "out.mp4", flags="--target psnr_y=30 --tolerance 9 --force")
        self.assertNotEqual(self.read("out.mp4"), theirs)
