//! The signatures of the functions that every shader can call.

/// `T` stands for a scalar or a vector.
const SIGNATURES: &str = "
T abs(T x); T acos(T x); T acosh(T x); bool all(bvec x); bool any(bvec x); T asin(T x); T asinh(T x);
T atan(T y, T x); T atan(T slope); T atanh(T x); T ceil(T x); T clamp(T x, T low, T high); T cos(T radians);
T cosh(T x); vec3 cross(vec3 a, vec3 b); T dFdx(T value); T dFdy(T value); T degrees(T radians);
float determinant(mat m); float distance(T a, T b); float dot(T a, T b); void EmitVertex(); void EndPrimitive();
bvec equal(T a, T b); T exp(T x); T exp2(T x); T faceforward(T normal, T incoming, T reference);
uint floatBitsToUint(float x); T floor(T x); T fract(T x); T fwidth(T value); bvec greaterThan(T a, T b);
bvec greaterThanEqual(T a, T b); vec4 imageLoad(image image, ivec texel); ivec imageSize(image image);
void imageStore(image image, ivec texel, vec4 value); mat inverse(mat m); T inversesqrt(T x); bool isinf(float x);
bool isnan(float x); float length(T x); bvec lessThan(T a, T b); bvec lessThanEqual(T a, T b); T log(T x);
T log2(T x); T max(T a, T b); T min(T a, T b); T mix(T from, T to, T share); T mod(T x, T period);
T modf(T x, out T whole); T normalize(T x); bvec notEqual(T a, T b); mat outerProduct(vec column, vec row);
T pow(T base, T exponent); void probe(T value); T radians(T degrees); T reflect(T incoming, T normal);
T refract(T incoming, T normal, float ratio); T round(T x); T sign(T x); T sin(T radians); T sinh(T x);
T smoothstep(T from, T to, T x); T sqrt(T x); T step(T edge, T x); T tan(T radians); T tanh(T x);
vec4 texelFetch(sampler image, ivec texel, int level); vec4 texture(sampler image, vec at);
vec4 texture(sampler image, vec at, float bias); vec4 textureGrad(sampler image, vec at, vec across, vec up);
vec4 textureLod(sampler image, vec at, float level); vec4 textureOffset(sampler image, vec at, ivec offset);
vec4 textureProj(sampler image, vec at); ivec textureSize(sampler image, int level); mat transpose(mat m);
T trunc(T x); float uintBitsToFloat(uint bits);";

pub struct Function {
    pub name: &'static str,
    pub signature: &'static str,
}

/// Lists each overload of each function.
pub fn built_in() -> impl Iterator<Item = Function> {
    SIGNATURES.split(';').map(str::trim).filter_map(|signature| {
        let name = signature.split([' ', '(']).nth(1)?;
        Some(Function { name, signature })
    })
}

/// Lists the signatures of the function with this name.
pub fn overloads_of(name: &str) -> impl Iterator<Item = &'static str> {
    built_in().filter(move |function| function.name == name).map(|function| function.signature)
}
