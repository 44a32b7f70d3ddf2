// arch: qsr
// Tiles are 64 rows apart, so row r of one is never row r + 2 of another.
inline void copy_rows(unsigned in, unsigned out, int rows)
{
    for (int row = 0; row < rows; row++) {
        TT_SFPLOAD(0, 0, 7, 0, in * 64 + row * 2);
        TT_SFPSTORE(0, 0, 7, 0, out * 64 + row * 2); // expect: qsr=safe
    }
    TTI_SFPNOP(0, 0, 0);
}

inline void copy_rows_two_apart(unsigned in, unsigned out, int rows)
{
    for (int row = 0; row < rows; row++) {
        TT_SFPLOAD(0, 0, 7, 0, in * 2 + row * 2);
        TT_SFPSTORE(0, 0, 7, 0, out * 2 + row * 2); // expect: qsr=uncertain:QSR-STORE-LOAD
    }
    TTI_SFPNOP(0, 0, 0);
}
