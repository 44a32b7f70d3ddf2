// arch: wh bh qsr
// Lengths are judged for each instantiation, on every architecture.

inline void body(int words) { for (int word = 0; word < words; word++) { TTI_NOP; } }

template <bool WIDE>
inline void forgets_the_wide_case()
{
    load_replay_buf(0, 2, [] { body(WIDE ? 4 : 2); }); // expect: wh=hazard:REPLAY-SHORT bh=hazard:REPLAY-SHORT qsr=hazard:REPLAY-SHORT
}

template <bool WIDE>
inline void forgets_the_narrow_case()
{
    load_replay_buf(0, 4, [] { body(WIDE ? 4 : 2); }); // expect: wh=hazard:REPLAY-LONG bh=hazard:REPLAY-LONG qsr=hazard:REPLAY-LONG
}

template <bool WIDE>
inline void counts_both()
{
    load_replay_buf(0, WIDE ? 4 : 2, [] { body(WIDE ? 4 : 2); }); // expect: wh=safe bh=safe qsr=safe
}

inline void refuses_the_narrow_case(bool wide)
{
    LLK_ASSERT(wide, "only wide tiles");
    load_replay_buf(0, wide ? 4 : 2, [wide] { body(4); }); // expect: wh=uncertain:unlikely-arguments bh=uncertain:unlikely-arguments qsr=uncertain:unlikely-arguments
}

enum class Fidelity : std::uint8_t { Low = 0, High = 2, Highest = 4 };

template <Fidelity FIDELITY, bool MAXIMUM>
inline void counts_phases_that_a_maximum_skips()
{
    constexpr std::uint32_t PHASES = FIDELITY == Fidelity::Low ? 0 : to_underlying(FIDELITY) - 1;
    load_replay_buf(0, 1 + PHASES, [] { body(1); if (!MAXIMUM) { body(PHASES); } }); // expect: wh=hazard:REPLAY-LONG bh=hazard qsr=hazard
}

inline void a_loop_that_is_not_unrolled(unsigned mask)
{
    load_replay_buf(16, 14, [mask] { // expect: wh=safe bh=safe qsr=safe
        for (int row = 0; row < 14; row++) { if (mask >> row & 1) { mask ^= 1; } TTI_NOP; }
    });
}

inline void a_shape_that_may_not_exist(int rows, int columns)
{
    load_replay_buf(0, rows > 16 ? 4 : columns > 16 ? 2 : 1, [=] { body(rows > 16 ? 4 : 2); }); // expect: wh=uncertain:REPLAY-SHORT bh=uncertain qsr=uncertain
}

template <int LEVEL>
inline void a_level_that_an_assertion_bounds()
{
    static_assert(LEVEL >= 1 && LEVEL <= 3);
    load_replay_buf(0, 2 * LEVEL, [] { body(LEVEL == 3 ? 5 : 2 * LEVEL); }); // expect: wh=hazard:REPLAY-LONG bh=hazard qsr=hazard
}

inline void returns_while_recording()
{
    lltt::record(0, 3); // expect: wh=uncertain:REPLAY-LONG bh=uncertain:REPLAY-LONG qsr=uncertain:REPLAY-LONG
    body(2);
}

inline void compiled_code_is_not_counted()
{
    load_replay_buf(0, 3, [] { sfpi::dst_reg[0] = sfpi::dst_reg[1]; }); // expect: wh=safe bh=safe qsr=safe
}

inline void ranges()
{
    lltt::record(32, 1); // expect: qsr=hazard:REPLAY-RANGE wh=hazard bh=hazard
    body(1);
    lltt::record(31, 2); // expect: qsr=uncertain:REPLAY-WRAP wh=uncertain bh=uncertain
    body(2);
    lltt::record(30, 2); // expect: wh=safe bh=safe qsr=safe
    body(2);
}

inline void plays()
{
    lltt::record(8, 2); // expect: qsr=hazard:REPLAY-UNRECORDED wh=hazard bh=hazard
    body(2);
    lltt::replay(9, 2);
    lltt::record(12, 2); // expect: wh=safe bh=safe qsr=safe
    body(2);
    lltt::record(14, 2);
    body(2);
    lltt::replay(12, 4);
    lltt::record(13, 2); // expect: qsr=hazard:REPLAY-CLOBBER wh=hazard bh=hazard
    body(2);
    lltt::replay(12, 2);
    lltt::record(15, 1); // expect: wh=safe bh=safe qsr=safe
    body(1);
    lltt::record(14, 2);
    body(2);
    lltt::replay(14, 2);
}

// Too many recordings to tell every history of the buffer apart. Those with a producer are still followed.
inline void records_by_turns(int phase)
{
    lltt::record(20, 1);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard:WH-MAD bh=hazard qsr=hazard
#define TURN(slot) if (phase >> slot & 1) { lltt::record(slot, 1); TTI_NOP; }
    TURN(0) TURN(1) TURN(2) TURN(3) TURN(4) TURN(5) TURN(6) TURN(7) TURN(8) TURN(9)
    TURN(10) TURN(11) TURN(12) TURN(13) TURN(14) TURN(15) TURN(16) TURN(17)
    lltt::replay(20, 1);
    TTI_SFPIADD(0, 1, 0, 4);
}
