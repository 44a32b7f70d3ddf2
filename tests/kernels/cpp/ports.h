// arch: wh
// Words that are issued through a port that the code names.
inline void through_the_port_macros() {
    TT_IP_SFPMULI(nullptr, 0x4000, 0, 0); // expect: wh=hazard
    TT_IP_SFPSTORE(ckernel::instrn_buffer, 0, 0, 3, 0);
    TT_IP_SFPMULI(nullptr, 0x4000, 0, 0); // expect: wh=safe
    TT_IP_SFPNOP(nullptr);
    TTI_SFPSTORE(0, 0, 3, 0);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    TT_IP_INSN(nullptr, TT_OP_SFPSTORE(0, 0, 3, 0), 0, 0, 0);
}

inline void through_the_built_in(std::uint32_t word) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    __builtin_rvtt_ttinsn(nullptr, TT_OP_SFPSTORE(0, 0, 3, 0), 0, 0, 0);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    __builtin_rvtt_ttinsn(ckernel::instrn_buffer, TT_OP_SFPNOP);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    __builtin_rvtt_ttinsn(ckernel::instrn_buffer, true, TT_OP_SFPSTORE(0, 0, 3, 0));
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=uncertain:unresolved-word
    __builtin_rvtt_ttinsn(ckernel::instrn_buffer, word); // expect: wh=uncertain
}
