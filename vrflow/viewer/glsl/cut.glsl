#ifdef FRAGMENT
void main() { gl_FragColor = shade(received(), QUANTITY, MINUS == 1); }
#else
attribute vec2 a_uv;

void main() { send(placeOnGrid(a_uv)); }
#endif
