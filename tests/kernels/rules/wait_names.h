// arch: wh bh
// The name decides, through constants and arguments.
constexpr std::uint32_t UNITS = p_stall::MATH | p_stall::STALL_SFPU, BLOCKED = p_stall::STALL_CFG;

template <std::uint32_t CONDITION>
inline void post()
{
    TTI_STALLWAIT(p_stall::STALL_SYNC, CONDITION); // expect: wh=hazard:ENC-WAIT bh=hazard:ENC-WAIT
}

inline void get(std::uint32_t condition)
{
    TT_STALLWAIT(p_stall::STALL_SYNC, condition); // expect: wh=safe bh=safe
}

template <std::uint32_t CONDITION>
inline void relay() { post<CONDITION>(); }

inline void kernel()
{
    relay<p_stall::STALL_PACK>();
    get(p_stall::PACK);
    TTI_STALLWAIT(BLOCKED, UNITS); // expect: wh=hazard:ENC-WAIT bh=hazard:ENC-WAIT
    constexpr auto block = BLOCKED | p_stall::THCON;
    TTI_STALLWAIT(block, 1); // expect: wh=hazard:ENC-WAIT bh=hazard:ENC-WAIT
    TTI_SEMWAIT(p_stall::NONE, 2, p_stall::STALL_ON_ZERO); // expect: wh=safe bh=safe
    TTI_STALLWAIT(0x80, 4); // expect: wh=safe bh=safe
    TTI_SEMWAIT(BLOCKED, 2, p_stall::STALL_SYNC); // expect: wh=hazard:ENC-WAIT bh=hazard:ENC-WAIT
}
