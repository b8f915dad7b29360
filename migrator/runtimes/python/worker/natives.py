"""The native code that is known to keep nothing out of sight. All else counts as having hidden state.

A listed function changes only its arguments, files, or something that `Renewal` puts back or compares.
"""

from __future__ import annotations

import io
from types import (
    BuiltinFunctionType,
    ClassMethodDescriptorType,
    GetSetDescriptorType,
    MethodDescriptorType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any, Callable

from .encoding import identity
from .reading import HEAP_TYPE, bases_of, flags_of, name_of_class, names_in_class, names_in_module


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


WHOLE_MODULES = _words("""
    builtins _ast ast _bisect _blake2 _bz2 _collections collections _datetime datetime _functools functools _hashlib
    _heapq _hmac _io io _json _lzma _md5 _opcode _operator operator _pickle _random _sha1 _sha2 _sha256 _sha3 _sha512
    _sre re _stat _statistics _string _struct _tokenize _typing typing types _warnings _weakref weakref array binascii
    cmath itertools marshal math math.integer _math_integer unicodedata zipimport zlib
""")
_FILES = _words("""
    DirEntry ScandirIterator _exit _fcopyfile _findfirstfile _getdiskusage _getfinalpathname _getfullpathname
    _getvolumepathname _isdir _path_abspath _path_exists _path_isdir _path_isfile _path_isjunction _path_islink
    _path_lexists _path_normpath _path_splitroot _path_splitroot_ex access chdir chflags chmod chown close
    copy_file_range cpu_count fchmod fdatasync fspath fstat fsync ftruncate get_terminal_size getcwd getcwdb getegid
    geteuid getgid getrandom getuid getxattr isatty lchmod link listdir listxattr lseek lstat mkdir mkfifo mknod
    open read readlink remove rename replace rmdir scandir sendfile setxattr stat stat_result statvfs statvfs_result
    strerror symlink terminal_size truncate uname uname_result unlink urandom utime write
""")
PARTS_OF_MODULES = {
    **dict.fromkeys(("posix", "nt", "os"), _FILES),
    "sys": _words("""
        _getframe _getframemodulename audit breakpointhook displayhook exc_info excepthook exception exit flags
        float_info get_int_max_str_digits getdefaultencoding getfilesystemencodeerrors getfilesystemencoding getprofile
        getrecursionlimit getsizeof gettrace getwindowsversion hash_info int_info intern is_finalizing setrecursionlimit
        thread_info unraisablehook version_info
    """),
    "time": _words("""
        asctime ctime get_clock_info gmtime localtime mktime monotonic monotonic_ns perf_counter perf_counter_ns sleep
        strftime strptime struct_time time time_ns
    """),
    "_abc": _words("_abc_data _abc_init _abc_instancecheck _abc_subclasscheck get_cache_token"),
    "_codecs": _words("""
        _normalize_encoding
        ascii_decode ascii_encode charmap_build charmap_decode charmap_encode decode encode escape_decode escape_encode
        latin_1_decode latin_1_encode lookup lookup_error raw_unicode_escape_decode raw_unicode_escape_encode
        unicode_escape_decode unicode_escape_encode utf_16_be_decode utf_16_be_encode utf_16_decode utf_16_encode
        utf_16_ex_decode utf_16_le_decode utf_16_le_encode utf_8_decode utf_8_encode
    """),
    "_csv": _words("Dialect get_dialect list_dialects reader writer"),
    "_imp": _words("""
        _fix_co_filename acquire_lock extension_suffixes find_frozen is_builtin is_frozen is_frozen_package
        release_lock source_hash _set_lazy_attributes
    """),
    "_locale": _words("_getdefaultlocale getencoding localeconv nl_langinfo strcoll strxfrm"),
    "_thread": _words("RLock _ThreadHandle _excepthook _local allocate_lock get_ident lock"),
    "_winapi": _words("CopyFile2 LCMapStringEx"),
    "gc": _words("collect disable enable isenabled"),
}

TRANSPARENT = _words("""
    object type module function cell method builtin_function_or_method builtin_method property classmethod staticmethod
    wrapper_descriptor method-wrapper method_descriptor classmethod_descriptor getset_descriptor member_descriptor
    dict list set tuple frozenset mappingproxy dict_keys dict_values dict_items SimpleNamespace BaseException
    deque defaultdict OrderedDict _tuplegetter partial itemgetter attrgetter methodcaller _lru_cache_wrapper
    weakref ReferenceType GenericAlias UnionType Union Generic TypeVar ParamSpec TypeVarTuple NoDefaultType Scanner
    NoneType NotImplementedType ellipsis bool int float complex str bytes range slice code Pattern Struct EncodingMap
    date time datetime timedelta tzinfo timezone UCD Dialect zipimporter _abc_data _ThreadHandle
    _IOBase _RawIOBase _BufferedIOBase _TextIOBase frozendict sentinel lazy_import
""")
"""Listed types whose objects never change, or hold nothing but references that the collector can list."""


def _stream(stream: Any) -> object:
    settings = ("encoding", "errors", "line_buffering", "write_through", "_CHUNK_SIZE")
    return stream.closed or [getattr(stream, name) for name in settings]


STATE_READERS: dict[str, Callable[[Any], object]] = {
    "lock": lambda lock: lock.locked(),
    "RLock": repr,
    "count": repr,
}
"""For listed types whose objects hold more."""
STREAM_READERS: dict[type, Callable[[Any], object]] = {
    io.TextIOWrapper: _stream,
    **dict.fromkeys((io.BufferedReader, io.BufferedWriter, io.FileIO), lambda stream: stream.closed),
}

_OWN_CODE = (WrapperDescriptorType, MethodDescriptorType, ClassMethodDescriptorType, GetSetDescriptorType)


def all_classes() -> list[type]:
    found, pending = {}, [object]
    while pending:
        kind = pending.pop()
        if identity(kind) not in found:
            found[identity(kind)] = kind
            pending += type.__subclasses__(kind)
    return list(found.values())


_OF_PYTHON = {identity(kind): kind for kind in all_classes()}
"""Taken before any library is imported, since an extension's types may say that they are of `builtins`."""


def native_bases(kind: type) -> list[type]:
    return [base for base in bases_of(kind) if is_native(base)]


def is_native(kind: type) -> bool:
    """Whether the class itself brings native code."""
    if not flags_of(kind) & HEAP_TYPE:
        return True
    return any(
        (type(value) in _OWN_CODE and value.__objclass__ is kind and name not in ("__dict__", "__weakref__"))
        or (type(value) is BuiltinFunctionType and value.__self__ is kind)
        for name, value in names_in_class(kind).items()
    )


def is_listed_type(kind: type) -> bool:
    module = type.__dict__["__module__"].__get__(kind) if "__module__" in names_in_class(kind) else None
    module = module if flags_of(kind) & HEAP_TYPE else type.__dict__["__module__"].__get__(kind)
    return identity(kind) in _OF_PYTHON if module in (None, "builtins") else _is_listed(module, name_of_class(kind))


def is_listed_function(function: Any) -> bool:
    """A method is as good as the object or class that it is bound to."""
    owner, name = function.__self__, function.__name__
    if issubclass(type(owner), ModuleType):
        return _is_listed(getattr(names_in_module(owner).get("__spec__"), "name", None), name)
    if owner is None:
        return str(name).endswith(("maketrans", "_errors"))
    classes = bases_of(type(owner)) + (bases_of(owner) if issubclass(type(owner), type) else ())
    return any(name in names_in_class(kind) for kind in classes)


def _is_listed(module: object, name: str) -> bool:
    return type(module) is str and (module in WHOLE_MODULES or name in PARTS_OF_MODULES.get(module, ()))
