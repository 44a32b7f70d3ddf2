// arch: wh bh
// The slots past the recording may be those that the init filled.
inline void rows_init()
{
    lltt::record(2, 1);
    TTI_NOP;
}

inline void calculate_rows()
{
    lltt::record(0, 2); // expect: wh=uncertain:REPLAY-UNRECORDED bh=uncertain:REPLAY-UNRECORDED
    TTI_NOP;
    TTI_NOP;
    lltt::replay(0, 3);
}
