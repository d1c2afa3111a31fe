//! What an operation is, and how one is declared.

use http::Method;
use model::Permission;

use crate::{Answer, Description, Wire};

pub trait Operation: Sized + Send + 'static {
    type Answer: Answer;
    const METHOD: Method;
    /// With `{placeholders}`, which its `path` parts fill in their order.
    const PATH: &str;
    const NEEDS: Needs;
    /// Where each of its parts is.
    const PLACES: &[&str];

    /// Fails with what is wrong with the request.
    fn read(wire: Wire) -> Result<Self, String>;
    fn write(&self) -> Wire;
    fn describe() -> Description;
}

/// What its caller must hold, when it asks and again under the lock of any change that it makes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Needs {
    /// Only a token. What else it takes depends on the thing that it names.
    AnyToken,
    /// Only a token, which is shown the things that it has this permission on.
    Seeing(Permission),
    /// The permission on something, so as to go on and ask for that.
    PartOf(Permission),
    AllOf(Permission),
    /// And the rank of an owner or admin.
    AdminWith(Permission),
}

impl Needs {
    /// The one without which asking is of little use.
    pub fn permission(self) -> Option<Permission> {
        match self {
            Self::AnyToken => None,
            Self::Seeing(one) | Self::PartOf(one) | Self::AllOf(one) | Self::AdminWith(one) => {
                Some(one)
            }
        }
    }
}

/// Is shown each operation of a subject, by that subject's `each`. So an operation that the server
/// cannot serve does not compile.
pub trait Visitor<O> {
    fn visit(&mut self);
}

/// Declares the operations of one subject. Each is a struct of its parts, and each part says where
/// HTTP has it, by the name of a module of [`crate::part`].
macro_rules! operations {
    ($(
        #[doc = $summary:literal]
        $name:ident $(($($place:ident $part:ident: $type:ty),+))? -> $answer:ty,
            $method:ident $path:literal, $needs:ident $(($permission:ident))?;
    )*) => {
        $(
            #[doc = $summary]
            pub struct $name { $($(pub $part: $type),+)? }

            #[allow(unused_mut, unused_variables, reason = "it may have no parts")]
            impl $crate::Operation for $name {
                type Answer = $answer;
                const METHOD: http::Method = http::Method::$method;
                const PATH: &str = $path;
                const NEEDS: $crate::Needs =
                    $crate::Needs::$needs $((model::Permission::$permission))?;
                const PLACES: &[&str] = &[$($(stringify!($place)),+)?];

                fn read(mut wire: $crate::Wire) -> Result<Self, String> {
                    Ok(Self { $($($part: $crate::part::$place::read(&mut wire)?),+)? })
                }

                fn write(&self) -> $crate::Wire {
                    let mut wire = $crate::Wire::default();
                    $($($crate::part::$place::write(&self.$part, &mut wire);)+)?
                    wire
                }

                fn describe() -> $crate::Description {
                    let mut description = $crate::Description::of::<Self>($summary);
                    $($($crate::part::$place::describe::<$type>(&mut description);)+)?
                    description
                }
            }
        )*

        pub fn each<V: $($crate::Visitor<$name> +)*>(visitor: &mut V) {
            $($crate::Visitor::<$name>::visit(visitor);)*
        }
    };
}
