// arch: wh bh
// What to block and what to wait for are two sets of overlapping bits, so a constant in the wrong place still assembles.
inline void swapped()
{
    TTI_STALLWAIT(p_stall::MATH, p_stall::STALL_SFPU); // expect: wh=hazard:ENC-WAIT bh=hazard:ENC-WAIT
}

inline void in_order()
{
    TTI_STALLWAIT(p_stall::STALL_SFPU, p_stall::MATH); // expect: wh=safe bh=safe
}

inline void semaphore_names_a_unit()
{
    TTI_SEMWAIT(p_stall::PACK, 0x2, p_stall::STALL_ON_ZERO); // expect: wh=hazard:ENC-WAIT bh=hazard:ENC-WAIT
}

inline void semaphore_names_a_block_bit()
{
    TTI_SEMWAIT(p_stall::STALL_PACK, 0x2, p_stall::STALL_ON_ZERO); // expect: wh=safe bh=safe
}
