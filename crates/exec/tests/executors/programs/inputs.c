/* Reads values of the types that its first byte picks, for ever. */
unsigned char __VERIFIER_nondet_uchar(void);
_Bool __VERIFIER_nondet_bool(void);
short __VERIFIER_nondet_short(void);
int __VERIFIER_nondet_int(void);
unsigned long long __VERIFIER_nondet_ulonglong(void);
float __VERIFIER_nondet_float(void);
double __VERIFIER_nondet_double(void);
void __VERIFIER_nondet_memory(void *to, __SIZE_TYPE__ size);
#ifdef __SIZEOF_INT128__
__int128 __VERIFIER_nondet_int128(void);
#endif

static char bytes[100000];

int main(void) {
  unsigned char choice = __VERIFIER_nondet_uchar();
  while (choice == 1) __VERIFIER_nondet_int();
  while (choice == 2) __VERIFIER_nondet_memory(bytes, sizeof bytes);
  for (;;) {
    __VERIFIER_nondet_bool();
    __VERIFIER_nondet_short();
    __VERIFIER_nondet_float();
    __VERIFIER_nondet_double();
    __VERIFIER_nondet_ulonglong();
    __VERIFIER_nondet_memory(bytes, 2);
#ifdef __SIZEOF_INT128__
    __VERIFIER_nondet_int128();
#endif
  }
}
