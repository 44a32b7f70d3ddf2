// arch: wh bh
// A scheduled multiply-add writes the register that LReg7 names, which is a constant here.
inline void program(int selected)
{
    TTI_SFPMAD(10, 0, 9, 12, 8);
    TTI_SFPCONFIG(0x8400, 4, 1);
    TTI_SFPCONFIG(0, 8, 1);
    TTI_SFPNOP;
    TT_SFPLOADI(7, 2, selected);
}

inline void kernel()
{
    program(2);
    TTI_SFPLOADMACRO(0, 0, 3, 0); // expect: wh=safe bh=safe
    TTI_SFPNOP;
    TTI_SFPSTORE(1, 0, 3, 0);
    TTI_SFPLOADMACRO(0, 0, 3, 0); // expect: wh=hazard:LM-MAD bh=hazard:LM-MAD
    TTI_SFPNOP;
    TTI_SFPSTORE(2, 0, 3, 0);
}
