# km_dependency(NAME HEADER PACKAGE [STATIC_NAME]): the target dep::NAME. Several of these libraries
# ship no CMake or pkg-config file, so all are found by their header and library.
function(km_dependency name header package)
  set(names ${name})
  if(KMODEL_STATIC)
    list(PREPEND names lib${name}.a ${ARGN})
  endif()
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${name})
  find_library(${name}_LIBRARY_${KMODEL_STATIC} NAMES ${names})
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY_${KMODEL_STATIC})
    message(FATAL_ERROR "lib${name} is missing. Install ${package}, or run scripts/install-packages.")
  endif()
  if(NOT ${name}_LIBRARY_${KMODEL_STATIC} MATCHES "\\.a$")
    set(KMODEL_NEEDS_SHARED ON PARENT_SCOPE)
  endif()
  add_library(dep::${name} INTERFACE IMPORTED)
  target_include_directories(dep::${name} INTERFACE ${${name}_INCLUDE_DIR})
  target_link_libraries(dep::${name} INTERFACE ${${name}_LIBRARY_${KMODEL_STATIC}})
endfunction()

km_dependency(archive archive.h libarchive-dev)
km_dependency(elf gelf.h libelf-dev)
km_dependency(gsl gsl/gsl_cdf.h libgsl-dev)
km_dependency(gslcblas gsl/gsl_cblas.h libgsl-dev)
km_dependency(iberty libiberty/demangle.h libiberty-dev)
km_dependency(iniparser iniparser.h libiniparser-dev)
km_dependency(lz4 lz4.h liblz4-dev)
km_dependency(sqlite3 sqlite3.h libsqlite3-dev)
km_dependency(unistring unistr.h libunistring-dev)
km_dependency(xxhash xxhash.h libxxhash-dev)
km_dependency(yajl yajl/yajl_parse.h libyajl-dev libyajl_s.a)
km_dependency(z zlib.h zlib1g-dev)
km_dependency(zstd zstd.h libzstd-dev)
target_link_libraries(dep::elf INTERFACE dep::z dep::zstd)
target_link_libraries(dep::gsl INTERFACE dep::gslcblas m)
target_link_libraries(dep::sqlite3 INTERFACE m ${CMAKE_DL_LIBS})
if(archive_LIBRARY_${KMODEL_STATIC} MATCHES "\\.a$") # its reader of zip files needs these
  km_dependency(bz2 bzlib.h libbz2-dev)
  km_dependency(lzma lzma.h liblzma-dev)
  target_link_libraries(dep::archive INTERFACE dep::bz2 dep::lzma dep::z dep::zstd)
  # Its ciphers run only with a password, which it never gets, and would slow every start.
  # Any symbol can stand in for them, as long as the program itself defines it.
  target_link_options(dep::archive INTERFACE
                      LINKER:--defsym=__archive_cryptor=main,--defsym=__archive_hmac=main)
endif()
find_package(Threads REQUIRED)

# km_link_whole(TARGET): takes the C library in too, if every other one has an archive. Loading it
# would be a third of the time of a short command.
find_library(c_ARCHIVE libc.a)
function(km_link_whole target)
  if(c_ARCHIVE AND NOT KMODEL_NEEDS_SHARED AND NOT sanitizers)
    # SQLite refers to dlopen for extensions, which are never turned on.
    target_link_options(${target} PRIVATE -static-pie LINKER:--wrap=dlopen,--defsym=__wrap_dlopen=abort)
    # See support/wrapped.c.
    target_link_options(${target} PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
  endif()
endfunction()
