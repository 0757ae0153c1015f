//! The few GSSAPI calls that a client needs (RFC 2744).
//!
//! The library is loaded on first use, so that the binary starts on machines without Kerberos.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::marker::PhantomData;
use std::ptr::{null, null_mut};
use std::sync::{LazyLock, Mutex, PoisonError};

use libloading::Library;

use crate::Error;
use crate::error::one_line;
use crate::sasl::refused;

const LIBRARY: &str = "libgssapi_krb5.so.2";
const KERBEROS: &[u8] = b"\x2a\x86\x48\x86\xf7\x12\x01\x02\x02";
const PRINCIPAL_NAME: &[u8] = b"\x2a\x86\x48\x86\xf7\x12\x01\x02\x02\x01";
const HOST_BASED_SERVICE: &[u8] = b"\x2a\x86\x48\x86\xf7\x12\x01\x02\x01\x04";
const CONTINUE_NEEDED: u32 = 1;
const ERROR_BITS: u32 = 0xffff_0000;
const MUTUAL_SEQUENCE_INTEGRITY: u32 = 2 | 8 | 32;
const INITIATE: c_int = 1;
const MAJOR_CODE: c_int = 1;
const MINOR_CODE: c_int = 2;

type Handle = *mut c_void;

#[repr(C)]
struct Buffer<'a>(usize, *const u8, PhantomData<&'a [u8]>);
#[repr(C)]
struct Oid(u32, *const u8);
#[repr(C)]
struct OidSet<'a>(usize, &'a Oid);
#[repr(C)]
struct StoreEntry(*const c_char, *const c_char);
#[repr(C)]
struct CredentialStore(u32, *const StoreEntry);

impl<'a> Buffer<'a> {
    const EMPTY: Self = Self(0, null(), PhantomData);

    fn of(bytes: &'a [u8]) -> Self {
        Self(bytes.len(), bytes.as_ptr(), PhantomData)
    }
}

impl Oid {
    fn of(der: &'static [u8]) -> Self {
        Self(der.len() as u32, der.as_ptr())
    }
}

/// Each function takes a place for the minor status first, and returns the major one.
macro_rules! functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        struct Api {
            $($name: unsafe extern "C" fn(&mut u32, $($parameter),*) -> u32,)*
            _library: Library,
        }

        fn load() -> Result<Api, libloading::Error> {
            // SAFETY: this is the system's own library, and the signatures are those of its headers.
            unsafe {
                let library = Library::new(LIBRARY)?;
                Ok(Api { $($name: *library.get(stringify!($name))?,)* _library: library })
            }
        }
    };
}

functions! {
    gss_import_name(&Buffer<'_>, &Oid, &mut Handle);
    gss_acquire_cred_from(Handle, u32, &OidSet<'_>, c_int, &CredentialStore, &mut Handle, Handle, Handle);
    gss_init_sec_context(
        Handle, &mut Handle, Handle, &Oid, u32, u32, Handle, &Buffer<'_>, Handle, &mut Buffer<'_>, Handle, Handle
    );
    gss_wrap(Handle, c_int, u32, &Buffer<'_>, Handle, &mut Buffer<'_>);
    gss_unwrap(Handle, &Buffer<'_>, &mut Buffer<'_>, Handle, Handle);
    gss_display_status(u32, c_int, Handle, &mut u32, &mut Buffer<'_>);
    gss_release_buffer(&mut Buffer<'_>);
    gss_release_name(&mut Handle);
    gss_release_cred(&mut Handle);
    gss_delete_sec_context(&mut Handle, Handle);
}

static API: LazyLock<Result<Api, libloading::Error>> = LazyLock::new(load);

impl Api {
    /// Makes a call, and returns its major status with a copy of what it put in the buffer.
    fn call(&self, function: impl FnOnce(&mut u32, &mut Buffer<'_>) -> u32) -> Result<(u32, Vec<u8>), Error> {
        let (mut minor, mut output) = (0, Buffer::EMPTY);
        let major = function(&mut minor, &mut output);
        let output = self.take(output);
        if major & ERROR_BITS == 0 {
            return Ok((major, output));
        }
        let (status, kind) = if minor == 0 { (major, MAJOR_CODE) } else { (minor, MINOR_CODE) };
        let mut text = Buffer::EMPTY;
        // SAFETY: all pointers are live, and null picks the default mechanism.
        unsafe { (self.gss_display_status)(&mut 0, status, kind, null_mut(), &mut 0, &mut text) };
        Err(refused(one_line(&String::from_utf8_lossy(&self.take(text)))))
    }

    fn take(&self, mut buffer: Buffer<'_>) -> Vec<u8> {
        if buffer.1.is_null() {
            return Vec::new();
        }
        // SAFETY: the library filled the buffer, and it is released once, after the copy.
        unsafe {
            let bytes = std::slice::from_raw_parts(buffer.1, buffer.0).to_vec();
            (self.gss_release_buffer)(&mut 0, &mut buffer);
            bytes
        }
    }

    fn import(&self, name: &str, kind: &'static [u8], into: &mut Handle) -> Result<(), Error> {
        // SAFETY: the library copies the name.
        self.call(|minor, _| unsafe {
            (self.gss_import_name)(minor, &Buffer::of(name.as_bytes()), &Oid::of(kind), into)
        })
        .map(drop)
    }
}

/// Who logs in. With nothing set, it is the owner of the default ticket cache.
#[derive(Clone)]
pub(super) struct Initiator {
    pub principal: Option<String>,
    pub keytab: Option<CString>,
    pub ticket_cache: Option<CString>,
}

/// Each handle is null or owned.
pub(super) struct Context {
    api: &'static Api,
    principal: Handle,
    target: Handle,
    credentials: Handle,
    context: Handle,
    established: bool,
}

// SAFETY: the library lets a handle move between threads, as long as one uses it at a time.
unsafe impl Send for Context {}

impl Context {
    /// Gets a ticket for `service@host`, and returns the first token.
    pub(super) fn start(initiator: &Initiator, target: &str) -> Result<(Self, Vec<u8>), Error> {
        // Logins that start together would each fetch a ticket-granting ticket, and overwrite each other's cache.
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let missing =
            |_| Error::config(format!("Kerberos needs MIT's {LIBRARY}; install libgssapi-krb5-2 or krb5-libs"));
        let api = API.as_ref().map_err(missing)?;
        let none = null_mut();
        let mut this =
            Self { api, principal: none, target: none, credentials: none, context: none, established: false };
        api.import(target, HOST_BASED_SERVICE, &mut this.target)?;
        this.acquire(initiator).map_err(|error| error.at("no ticket; run `kinit` or name a keytab"))?;
        let token = this.step(&[]).map_err(|error| error.at(format_args!("no ticket for {target}")))?;
        Ok((this, token))
    }

    fn acquire(&mut self, initiator: &Initiator) -> Result<(), Error> {
        if let Some(principal) = &initiator.principal {
            self.api.import(principal, PRINCIPAL_NAME, &mut self.principal)?;
        }
        // A keytab's tickets stay in memory, where the library renews them and the user's own cache is left alone.
        let private = CString::new(format!("MEMORY:retopic-{}", initiator.principal.as_deref().unwrap_or_default()));
        let cache = if initiator.keytab.is_some() { private.ok() } else { initiator.ticket_cache.clone() };
        let entry = |key: &CStr, value: &Option<CString>| Some(StoreEntry(key.as_ptr(), value.as_ref()?.as_ptr()));
        let entries = [entry(c"client_keytab", &initiator.keytab), entry(c"ccache", &cache)];
        let entries: Vec<_> = entries.into_iter().flatten().collect();
        let store = CredentialStore(entries.len() as u32, entries.as_ptr());
        let (api, mechanism, none) = (self.api, Oid::of(KERBEROS), null_mut());
        // SAFETY: the strings behind `store` outlive the call, and the two null outputs are optional.
        api.call(|minor, _| unsafe {
            let mechanisms = OidSet(1, &mechanism);
            (api.gss_acquire_cred_from)(
                minor,
                self.principal,
                0,
                &mechanisms,
                INITIATE,
                &store,
                &mut self.credentials,
                none,
                none,
            )
        })
        .map(drop)
    }

    pub(super) fn step(&mut self, input: &[u8]) -> Result<Vec<u8>, Error> {
        let (api, mechanism, input, none) = (self.api, Oid::of(KERBEROS), Buffer::of(input), null_mut());
        let (credentials, context, target, flags) =
            (self.credentials, &mut self.context, self.target, MUTUAL_SEQUENCE_INTEGRITY);
        // SAFETY: the handles are ours, and the null arguments are optional.
        let (major, token) = api.call(|minor, output| unsafe {
            (api.gss_init_sec_context)(
                minor,
                credentials,
                context,
                target,
                &mechanism,
                flags,
                0,
                none,
                &input,
                none,
                output,
                none,
                none,
            )
        })?;
        self.established = major & CONTINUE_NEEDED == 0;
        Ok(token)
    }

    pub(super) fn is_established(&self) -> bool {
        self.established
    }

    pub(super) fn wrap(&mut self, message: &[u8]) -> Result<Vec<u8>, Error> {
        let (api, input) = (self.api, Buffer::of(message));
        // SAFETY: as in `step`.
        Ok(api
            .call(|minor, output| unsafe { (api.gss_wrap)(minor, self.context, 0, 0, &input, null_mut(), output) })?
            .1)
    }

    pub(super) fn unwrap(&mut self, message: &[u8]) -> Result<Vec<u8>, Error> {
        let (api, input, none) = (self.api, Buffer::of(message), null_mut());
        // SAFETY: as in `step`.
        Ok(api.call(|minor, output| unsafe { (api.gss_unwrap)(minor, self.context, &input, output, none, none) })?.1)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: each handle is released once, and the library ignores or refuses a null one.
        unsafe {
            (self.api.gss_delete_sec_context)(&mut 0, &mut self.context, null_mut());
            (self.api.gss_release_cred)(&mut 0, &mut self.credentials);
            (self.api.gss_release_name)(&mut 0, &mut self.target);
            (self.api.gss_release_name)(&mut 0, &mut self.principal);
        }
    }
}
