// arch: wh bh
// A recording that passes slot 31 wraps into slot 0, which may be someone else's. More than 32 instructions is unsupported.
template <int ROWS>
inline void copy_rows()
{
    for (int row = 0; row < ROWS; row++)
    {
        TTI_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 0);
        TTI_SFPSTORE(p_sfpu::LREG0, 0, ADDR_MOD_2, 64);
    }
}

inline void wraps()
{
    TTI_REPLAY(30, 4, 0, 1); // expect: wh=uncertain:REPLAY-WRAP bh=uncertain:REPLAY-WRAP
    copy_rows<2>();
    TTI_REPLAY(30, 4, 0, 0); // expect: wh=uncertain bh=uncertain
}

inline void ends_on_slot_31()
{
    TTI_REPLAY(28, 4, 0, 1); // expect: wh=safe bh=safe
    copy_rows<2>();
    TTI_REPLAY(28, 4, 0, 0);
}

inline void longer_than_the_buffer()
{
    TTI_REPLAY(0, 34, 1, 1); // expect: wh=hazard:REPLAY-RANGE bh=hazard:REPLAY-RANGE
    copy_rows<17>();
}
