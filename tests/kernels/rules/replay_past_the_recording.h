// arch: wh bh
// A replay runs one slot past its recording, into a slot that nothing here has filled.
inline void magnitude_body()
{
    TTI_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 0);
    TTI_SFPABS(0, p_sfpu::LREG0, p_sfpu::LREG0, 1);
    TTI_SFPSTORE(p_sfpu::LREG0, 0, ADDR_MOD_2, 0);
}

inline void one_slot_too_many()
{
    TTI_REPLAY(0, 3, 0, 1); // expect: wh=hazard:REPLAY-UNRECORDED bh=hazard:REPLAY-UNRECORDED
    magnitude_body();
    TTI_REPLAY(0, 4, 0, 0);
}

inline void whole_and_part()
{
    TTI_REPLAY(8, 3, 0, 1); // expect: wh=safe bh=safe
    magnitude_body();
    TTI_REPLAY(8, 3, 0, 0);
    TTI_REPLAY(9, 2, 0, 0);
}
