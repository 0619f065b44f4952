AC_INIT([rowcall], [0.2.0])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([.aux])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.14 foreign no-dependencies subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl Makefile.am sets the optimisation levels.
: ${CFLAGS=}
AC_PROG_CC([gcc-16 gcc cc])
AC_PROG_AWK
AC_PROG_RANLIB
AM_PROG_AR

AC_MSG_CHECKING([whether $CC is recent enough])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if (__GNUC__ < 16 && __clang_major__ < 22) || __SIZEOF_POINTER__ < 8
#error too old
#endif
]])], [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])
  rowcall_compiler=`$CC --version | sed 1q`
  AC_MSG_ERROR([rowcall is written in C23, and needs a 64-bit GCC 16 or Clang 22, or later.
$CC is $rowcall_compiler. Install a newer one, and name it with CC=PATH.])])

dnl ROWCALL_TRY_FLAG(VARIABLE, FLAG): sets VARIABLE to FLAG if a program links with it.
AC_DEFUN([ROWCALL_TRY_FLAG], [
  AC_MSG_CHECKING([whether $CC takes $2])
  rowcall_cflags=$CFLAGS
  CFLAGS="$CFLAGS -Werror $2"
  AC_LINK_IFELSE([AC_LANG_PROGRAM()], [$1='$2'; AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])
  CFLAGS=$rowcall_cflags
  AC_SUBST([$1])
])

ROWCALL_TRY_FLAG([AS_NEEDED], [-Wl,--as-needed])
dnl The static libraries depend on each other.
AC_SUBST([START_GROUP], [["-Wl,--start-group"]])
AC_SUBST([END_GROUP], [["-Wl,--end-group"]])

dnl With a profile, GCC on x86 expands memcpy to `rep movsb`, which is slower than the library's.
ROWCALL_TRY_FLAG([STRINGOP_FLAGS], [-mstringop-strategy=libcall])

AC_ARG_ENABLE([lto], [AS_HELP_STRING([--disable-lto], [do not optimise across files])])
AS_IF([test "$enable_lto" != no], [ROWCALL_TRY_FLAG([LTO_FLAGS], [-flto=auto])])
AM_CONDITIONAL([LTO], [test -n "$LTO_FLAGS"])

AC_ARG_ENABLE([pgo], [AS_HELP_STRING([--disable-pgo], [do not optimise by a trial run])])
AS_IF([test "$enable_pgo" != no && test -n "$LTO_FLAGS" && test "$cross_compiling" = no],
  [ROWCALL_TRY_FLAG([PGO_FLAGS], [-fprofile-partial-training])])
AM_CONDITIONAL([PGO], [test -n "$PGO_FLAGS"])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

PKG_CHECK_MODULES([DEPS], [ncursesw libpcre2-8 sqlite3 >= 3.37 libcjson libcrypto >= 3.0
  libutf8proc libxxhash uchardet libzip expat xlsxwriter libisal zlib yajl])
AC_SEARCH_LIBS([csv_parse], [csv], [], [AC_MSG_ERROR([libcsv is missing])])
AC_SEARCH_LIBS([pow], [m])
dnl libpq and libxml2 are loaded at run time, so only their headers are needed.
PKG_CHECK_MODULES([LIBPQ], [libpq])
PKG_CHECK_MODULES([LIBXML2], [libxml-2.0])
AC_SEARCH_LIBS([dlopen], [dl])

dnl Treat the libraries' headers as system headers, to suppress their warnings.
DEPS_CFLAGS=`echo " $DEPS_CFLAGS $LIBPQ_CFLAGS $LIBXML2_CFLAGS" | sed 's/ -I/ -isystem /g'`

dnl The remaining dependencies are optional: only "make check" requires them.
PKG_CHECK_MODULES([CMOCKA], [cmocka zlib], [], [CMOCKA_LIBS="-lcmocka -lz"])
AC_ARG_VAR([PYTHON], [the Python that runs the tests])
AC_CACHE_CHECK([for a Python with the tests' modules], [ac_cv_path_PYTHON],
  [AC_PATH_PROGS_FEATURE_CHECK([PYTHON], [python3],
    ["$ac_path_PYTHON" -c 'import tomllib, jsonschema, openpyxl, phonenumbers' 2>/dev/null &&
       ac_cv_path_PYTHON=$ac_path_PYTHON ac_path_PYTHON_found=:],
    [ac_cv_path_PYTHON=python3], [$PATH$PATH_SEPARATOR/usr/bin])])
PYTHON=$ac_cv_path_PYTHON

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
