import pytest

PAIR = "  MUL;\n«  PAD;\n»  USE;\n"
UNPADDED = "  MUL;\n  USE;\n"


def kernel(init, run, top=""):
    return f"{top}inline void init() {{\n{init}}}\ninline void run(int n) {{\n{run}}}\n"


@pytest.mark.parametrize(
    ("record", "end", "replay"),
    [
        ("lltt::record(0, «2→3»);", "", "lltt::replay(0, «2→3»);"),
        ("lltt::record<lltt::Exec>(4, «0x2→0x3»);", "", "lltt::replay(4, «2u→3u»);"),
        ("TTI_REPLAY(0, «2→3» /* length */, 0, 1);", "", "TTI_REPLAY(0,\n «2→3», 0, 0);"),
        ("load_replay_buf(0, «2→3», [] {", "});", "lltt::replay(0, «2 * 1→(2 * 1) + 1»);"),
        ("load_replay_buf<0, «2→3»>([] {", "});", "lltt::replay(0, 1 + «1→2»);"),
    ],
)
def test_each_way_to_record_and_replay(fixes, record, end, replay):
    fixes(kernel(f"  {record}\n{PAIR}{end}\n", f"  {replay}\n"))


def test_windows_grow_move_or_stay(fixes):
    replays = ("0, «4→5»", "0, 1", "1, «2→3»", "«3→4», 1")
    fixes(
        kernel(
            f"  lltt::record(0, «4→5»);\n  OTHER;\n{PAIR}  OTHER;\n",
            "".join(f"lltt::replay({each});\n" for each in replays),
        )
    )


def test_only_a_neighbour_in_the_way_moves(fixes):
    init = f"  lltt::record(0, «2→3»);\n{PAIR}  lltt::record(«2→3», 1);\n  OTHER;\n  lltt::record(8, 1);\n  OTHER;\n"
    fixes(kernel(init, "  lltt::replay(0, «3→4»);\n  lltt::replay(«2→3», 1);\n  lltt::replay(8, 1);\n"))


def test_two_pads_in_one_recording(fixes):
    fixes(
        kernel(f"  lltt::record(0, «4→6»);\n{PAIR}{PAIR}", "  lltt::replay(«2→3», «2→3»);\n  lltt::replay(0, «2→3»);\n")
    )


def test_a_named_length_changes_once_and_carries_the_next_start(fixes):
    top = "constexpr int FIRST = 0;\nconstexpr int LEN = «2→3»;\nconstexpr int NEXT = FIRST + LEN;\n"
    init = f"  lltt::record(FIRST, LEN);\n{PAIR}  lltt::record(NEXT, 1);\n  OTHER;\n"
    fixes(kernel(init, "  lltt::replay(FIRST, LEN);\n  lltt::replay(NEXT, 1);\n", top))


def test_a_constant_with_another_use_keeps_its_value(fixes):
    run = "  lltt::replay(0, LEN« + 1»);\n  TTI_SFPLOADI(7, 0, LEN);\n"
    fixes(kernel(f"  lltt::record(0, LEN« + 1»);\n{PAIR}", run, "#define LEN 2\n"))


def test_a_helper_that_is_recorded_lengthens_the_recording(fixes):
    helper = f"inline void body() {{\n{PAIR}}}\n"
    fixes(kernel("  lltt::record(0, «2→3»);\n  body();\n", "  body();\n  lltt::replay(0, «2→3»);\n", helper))


def test_a_seam_is_padded_outside_the_recording(fixes):
    fixes(kernel("  lltt::record(0, 2);\n  OTHER;\n  MUL;\n", "  lltt::replay(0, 2);\n«  PAD;\n»  USE;\n"))


def test_each_architecture_gets_its_own_length(fixes):
    def per_arch(call):
        return f"«#if defined(ARCH_WORMHOLE)\n  lltt::{call}(0, 3);\n#else\n»  lltt::{call}(0, 2);\n«#endif\n»"

    body = "  MUL;\n«#if defined(ARCH_WORMHOLE)\n  PAD;\n#endif\n»  USE;\n"
    fixes(kernel(per_arch("record") + body, per_arch("replay")), "wh bh")


@pytest.mark.parametrize(
    ("init", "later", "why"),
    [
        (f"lltt::record(0, 2);\n{UNPADDED}", "lltt::replay(0, 2);\nlltt::replay(0, n);\n", "may or may not play"),
        (f"lltt::record<lltt::Exec>(0, 2);\n{UNPADDED}", "", "no replay"),
        (f"lltt::record(30, 2);\n{UNPADDED}", "lltt::replay(30, 2);\n", "past the 32 slots"),
        (f"lltt::record<lltt::Exec>(0, length());\n{UNPADDED}", "", "not a known constant"),
        (f"lltt::record<lltt::Exec>(0, 4);\nelsewhere();\n{UNPADDED}", "", "code of unknown length"),
        (f"lltt::record(0, 2);\n{UNPADDED}", "lltt::replay(0, 2);\nkeep(lltt::replay_insn(0, 2));\n", "not known"),
        (
            "",
            f"if (n) {{\nlltt::record(0, 2);\n{UNPADDED}}} else {{\nlltt::record(0, 2);\nOTHER;\nOTHER;\n}}\n"
            "lltt::replay(0, 2);\n",
            "serves several recordings",
        ),
        (
            f"lltt::record(0, 3);\n{UNPADDED}OTHER;\nlltt::record(2, 1);\nIADD;\n",
            "lltt::replay(0, 2);\n",
            "would issue other instructions",
        ),
    ],
)
def test_what_cannot_be_proved_is_left_alone(refuses, init, later, why):
    said = refuses(kernel(init, later))
    assert why in said
    assert "by hand: Put 1 SFPNOP between this SFPMUL and the SFPSTORE" in said


def test_a_refusal_says_which_length_to_change(refuses):
    said = refuses(kernel(f"lltt::record(30, 2);\n{UNPADDED}", "lltt::replay(30, 2);\n"))
    assert "Lengthen the recording at line 2 from 2 to 3" in said


def test_a_helper_that_a_recording_may_reach_is_left_alone(refuses):
    helper = f"inline void body() {{\n{UNPADDED}}}\n"
    assert "unknown length" in refuses(kernel("lltt::record(0, 3);\nelsewhere();\nbody();\n", "", helper))


def test_code_beyond_the_reach_of_a_doubtful_recording_is_padded(fixes):
    fixes(kernel(f"  lltt::record<lltt::Exec>(0, 1);\n  elsewhere();\n  OTHER;\n{PAIR}", ""))


def test_the_fpus_slots_stay_free(refuses):
    text = kernel(
        f"lltt::record(14, 2);\n{UNPADDED}", "lltt::replay(14, 2);\n", "constexpr int replay_buf_offset = 16;\n"
    )
    assert "past the 16 slots" in refuses(text)


def test_a_recording_in_another_file_changes_with_the_helper_or_not_at_all(run, write):
    write("sfpi_version='7.69.0'\n", "tt_metal/sfpi-version")
    folder = "tt_metal/tt-llk/tt_llk_wormhole_b0"
    helper = write(f"inline void body() {{\n{UNPADDED}}}\n", f"{folder}/body.h")
    user = write(
        kernel("lltt::record(0, 2);\nbody();\n", "lltt::replay(0, 2);\n", '#include "body.h"\n'), f"{folder}/k.h"
    )
    assert "k.h would have to change too" in run("fix", helper, "--offline").stdout
    assert "NOP" not in helper.read_text()
    assert run("fix", "--offline").exit_code == 0
    assert (helper.read_text().count("NOP"), user.read_text().count("(0, 3)")) == (1, 2)


@pytest.mark.parametrize(
    ("init", "later"),
    [
        (f"TTI_REPLAY(0, 3, 1, 1);\n{PAIR}for (int i = 1; i < 8; i++) {{ TTI_REPLAY(0, 3, 0, 0); }}\n", ""),
        (f"lltt::record(0, 3);\n{PAIR}", "lltt::replay(0, 3);\n"),
        (f"load_replay_buf(0, 3, [] {{\n{PAIR}}});\nOTHER;\n", "lltt::replay(0, 3);\n"),
        (f"lltt::record(0, «5→6»);\n{PAIR}{PAIR}", "lltt::replay(0, «5→6»);\n"),
    ],
)
def test_a_length_that_counts_the_missing_nop_is_kept(fixes, init, later):
    fixes(kernel(init, later))


def test_a_nop_that_only_some_instances_lack_is_put_back(fixes):
    body = f"if constexpr (SCALE) {{\n{PAIR}}}\nOTHER;\nfor (int i = 1; i < N; i++) {{ lltt::replay(0, LEN); }}\n"
    start = "constexpr int LEN = 1 + (SCALE ? 3 : 0);\nlltt::record<lltt::Exec>(0, LEN);\n"
    fixes(f"template <bool SCALE, int N> void f() {{\n{start}{body}}}\n")


def test_advice_never_lengthens_a_recording_that_has_room(refuses):
    said = refuses(kernel(f"lltt::record(0, 3);\n{UNPADDED}lltt::replay(0, 3);\nlltt::replay(1, 2);\n", ""))
    assert "has the length 3 and a body of 2, so its length is then right" in said
    assert "Lengthen" not in said


@pytest.mark.parametrize(
    "text",
    [
        "lltt::record(0, «3→2»);\nOTHER;\nUSE;\nlltt::replay(0, «3→2»);\n",
        "load_replay_buf(0, «1→2», [] {\nOTHER;\nUSE;\n});\nlltt::replay(0, «1→2»);\n",
        "load_replay_buf(0, «1→2», [] {\nOTHER;\nUSE;\n});\nlltt::replay(0, 2);\n",
    ],
)
def test_a_length_that_does_not_fit_its_body_is_corrected(fixes, text):
    fixes(kernel(text, ""))


def test_a_step_of_the_sfpi_counter_is_one_recorded_word(fixes):
    fixes(kernel(f"lltt::record(0, «3→4»);\n{PAIR}sfpi::dst_reg++;\n", "lltt::replay(0, «3→4»);\n"))


def test_a_wait_inside_a_recording_lengthens_it(fixes):
    body = "TTI_RDCFG(4, 10);\n«TTI_STALLWAIT(p_stall::STALL_THCON, p_stall::CFGEXU);\n»TTI_ADDDMAREG(0, 5, 4, 4);\n"
    fixes(kernel(f"lltt::record(0, «2→3»);\n{body}", "lltt::replay(0, «2→3»);\n"), "bh")


def test_a_replay_that_a_mop_issues_grows_too(fixes):
    mop = "ckernel::ckernel_template mop(1, 1, lltt::replay_insn(0, «2→3»));\nmop.program();\n"
    fixes(kernel(f"lltt::record(0, «2→3»);\n{PAIR}{mop}", "ckernel::ckernel_template::run();\n"))
