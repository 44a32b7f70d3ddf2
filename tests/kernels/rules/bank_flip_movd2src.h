// arch: wh bh
// A wait for a valid source bank can pass on the old bank while the instruction that releases it is still in the FPU.
inline void feed_back(std::uint32_t row)
{
    TT_MOVD2A(0, 0, ADDR_MOD_0, 2, row);
    TT_MOVD2A(0, 4, ADDR_MOD_0, 2, row + 4);
}

inline void reuse_without_drain()
{
    TTI_ELWADD(p_setrwc::CLR_AB, 0, 0, ADDR_MOD_0, 0); // expect: wh=hazard:SRC-BANK bh=hazard:SRC-BANK
    TTI_STALLWAIT(p_stall::STALL_MATH, p_stall::SRCA_VLD);
    feed_back(0);
}

inline void reuse_with_drain()
{
    TTI_ELWADD(p_setrwc::CLR_AB, 0, 0, ADDR_MOD_0, 0); // expect: wh=safe bh=safe
    TTI_STALLWAIT(p_stall::STALL_MATH, p_stall::SRCA_VLD | p_stall::MATH);
    feed_back(0);
}

inline void reuse_the_other_source()
{
    TTI_STALLWAIT(p_stall::STALL_MATH, p_stall::SRCA_VLD | p_stall::MATH);
    TTI_SETRWC(p_setrwc::CLR_B, 0, 0, 0, 0, p_setrwc::SET_B); // expect: wh=safe bh=safe
    feed_back(0);
}
