//! Positions in the JVM's tables, under the names that its headers use.
#![allow(non_upper_case_globals)]

macro_rules! table {
    ($table:ident: $($name:ident = $position:expr),* $(,)?) => {
        pub mod $table {
            $(pub const $name: usize = $position;)*
            #[cfg(test)]
            pub const ALL: &[(&str, usize)] = &[$((stringify!($name), $name)),*];
        }
    };
}

table!(vm: DetachCurrentThread = 5, GetEnv = 6, AttachCurrentThreadAsDaemon = 7);

table!(jni:
    DefineClass = 5, FindClass = 6, ExceptionClear = 17, NewGlobalRef = 21, DeleteGlobalRef = 22,
    DeleteLocalRef = 23, IsSameObject = 24, EnsureLocalCapacity = 26, AllocObject = 27,
    GetObjectClass = 31, IsInstanceOf = 32, GetMethodID = 33, CallObjectMethodA = 36,
    CallLongMethodA = 54, CallVoidMethodA = 63, GetFieldID = 94, GetObjectField = 95,
    SetObjectField = 104, GetStaticMethodID = 113, CallStaticObjectMethodA = 116,
    CallStaticBooleanMethodA = 119,
    GetStaticFieldID = 144, GetStaticObjectField = 145, NewStringUTF = 167, GetStringUTFChars = 169,
    ReleaseStringUTFChars = 170, NewObjectArray = 172, GetObjectArrayElement = 173,
    SetObjectArrayElement = 174, NewByteArray = 176, RegisterNatives = 215, NewWeakGlobalRef = 226,
    DeleteWeakGlobalRef = 227, ExceptionCheck = 228,
);

table!(jvmti:
    SetEventNotificationMode = 1, GetAllThreads = 3, GetThreadInfo = 8, GetTopThreadGroups = 12,
    Allocate = 45, Deallocate = 46, GetClassSignature = 47, GetSourceFileName = 49,
    GetMethodName = 63, GetMethodDeclaringClass = 64, GetLineNumberTable = 69,
    GetLoadedClasses = 77, GetVersionNumber = 87, GetStackTrace = 103, SetTag = 106,
    ForceGarbageCollection = 107, IterateThroughHeap = 115, SetEventCallbacks = 121,
    GetSystemProperty = 130, AddCapabilities = 141, RelinquishCapabilities = 142,
    SetHeapSamplingInterval = 155,
);

// An event's number is 50 more than the position of its callback.
table!(event:
    VMInit = 0, ClassFileLoadHook = 4, NativeMethodBind = 17, ResourceExhausted = 30,
    GarbageCollectionStart = 31, GarbageCollectionFinish = 32, SampledObjectAlloc = 36,
);

table!(capability:
    can_tag_objects = 0, can_get_source_file_name = 11, can_get_line_numbers = 12,
    can_access_local_variables = 14, can_generate_native_method_bind_events = 30,
    can_generate_garbage_collection_events = 31, can_generate_resource_exhaustion_heap_events = 39,
    can_generate_sampled_object_alloc_events = 43,
);

#[cfg(test)]
mod tests {
    use std::path::Path;

    /// The names of the members of the struct whose body ends at `end`, in order.
    fn members(header: &str, start: &str, end: &str) -> Vec<String> {
        let body = header.split_once(end).unwrap().0.rsplit_once(start).unwrap().1;
        let uncommented: String =
            body.split("/*").map(|part| part.split_once("*/").map_or(part, |p| p.1)).collect();
        let name = |member: &str| {
            let declarator = member.split([')', ':']).next().unwrap().trim_end();
            declarator.rsplit([' ', '*']).next().unwrap().to_owned()
        };
        uncommented.split(';').map(name).collect()
    }

    #[test]
    #[ignore = "needs the JDKs"]
    fn real_jdk_headers_agree_with_the_tables() {
        let tools = std::env::var("TENURE_TOOLS").expect("scripts/test sets it");
        let newest = std::env::var_os("TENURE_FULL").map(|_| "jdk25");
        for jdk in ["jdk17"].into_iter().chain(newest) {
            let include = Path::new(&tools).join(jdk).join("lib/jvm/include");
            let [jni, jvmti] =
                ["jni.h", "jvmti.h"].map(|h| std::fs::read_to_string(include.join(h)).unwrap());
            let tables = [
                (super::vm::ALL, members(&jni, "JNIInvokeInterface_ {", "struct JavaVM_ {")),
                (super::jni::ALL, members(&jni, "JNINativeInterface_ {", "struct JNIEnv_ {")),
                (super::jvmti::ALL, members(&jvmti, "{", "} jvmtiInterface_1;")),
                (super::event::ALL, members(&jvmti, "{", "} jvmtiEventCallbacks;")),
                (super::capability::ALL, members(&jvmti, "{", "} jvmtiCapabilities;")),
            ];
            for (ours, theirs) in tables {
                for &(name, position) in ours {
                    assert_eq!(theirs[position], name, "{jdk}");
                }
            }
        }
    }
}
