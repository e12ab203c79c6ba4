using System;
using UnityEngine.Rendering;

namespace UnityEngine
{
    public struct Vector2
    {
        public float x, y;
        public Vector2(float x, float y) => throw null;
    }

    public struct Vector3
    {
        public float x, y, z;
        public Vector3(float x, float y, float z) => throw null;
        public static Vector3 zero => throw null;
        public static Vector3 operator +(Vector3 a, Vector3 b) => throw null;
        public static Vector3 operator *(Vector3 a, float d) => throw null;
        public static Vector3 Lerp(Vector3 a, Vector3 b, float t) => throw null;
    }

    public struct Vector4
    {
        public Vector4(float x, float y, float z, float w) => throw null;
    }

    public struct Quaternion
    {
        public float x, y, z, w;
        public Quaternion(float x, float y, float z, float w) => throw null;
        public Quaternion normalized => throw null;
    }

    public struct Matrix4x4
    {
        public float m00, m10, m20, m30, m01, m11, m21, m31, m02, m12, m22, m32, m03, m13, m23, m33;
        public Matrix4x4(Vector4 column0, Vector4 column1, Vector4 column2, Vector4 column3) => throw null;
    }

    public struct Color
    {
        public float this[int index] { get => throw null; set { } }
        public static implicit operator Color(Vector4 v) => throw null;
    }

    public struct Rect { public Rect(float x, float y, float width, float height) { } }

    public struct Bounds { public Bounds(Vector3 center, Vector3 size) { } }

    public struct Mathf { public static float Exp(float power) => throw null; }

    [Flags] public enum HideFlags { HideAndDontSave = 61 }

    public class Object
    {
        public string name { get; set; }
        public HideFlags hideFlags { get; set; }
        public static void Destroy(Object obj) { }
        public static void DestroyImmediate(Object obj) { }
    }

    public sealed class GameObject : Object
    {
        public GameObject(string name) { }
        public int layer { get; set; }
        public string tag { get; set; }
        public Transform transform => throw null;
        public T AddComponent<T>() where T : Component => throw null;
        public void SetActive(bool value) { }
    }

    public class Component : Object
    {
        public GameObject gameObject => throw null;
        public Transform transform => throw null;
        public T GetComponent<T>() => throw null;
    }

    public class Behaviour : Component { public bool enabled { get; set; } }

    public class MonoBehaviour : Behaviour { }

    public sealed class AudioListener : Behaviour { }

    public sealed class AudioSource : Behaviour { public void Play() { } }

    public sealed class AudioSettings { public static int outputSampleRate { get; set; } }

    public class Transform : Component
    {
        public Vector3 position { get; set; }
        public Vector3 forward { get; set; }
        public Vector3 localPosition { get; set; }
        public Vector3 localScale { get; set; }
        public Quaternion rotation { get; set; }
        public Quaternion localRotation { get; set; }
        public Matrix4x4 localToWorldMatrix => throw null;
        public Vector3 TransformPoint(Vector3 position) => throw null;
        public Vector3 TransformDirection(Vector3 direction) => throw null;
        public void SetParent(Transform parent, bool worldPositionStays) { }
    }

    public enum CameraClearFlags { SolidColor = 2 }

    public sealed class Camera : Behaviour
    {
        public static Camera main => throw null;
        public float aspect { get; set; }
        public float fieldOfView { get; set; }
        public float nearClipPlane { get; set; }
        public float farClipPlane { get; set; }
        public bool stereoEnabled => throw null;
        public Color backgroundColor { get; set; }
        public CameraClearFlags clearFlags { get; set; }
    }

    public class Application
    {
        public static bool isPlaying => throw null;
        public static string persistentDataPath => throw null;
        public static event Events.UnityAction onBeforeRender { add { } remove { } }
    }

    public class Debug
    {
        public static void Log(object message) { }
        public static void Log(object message, Object context) { }
        public static void LogWarning(object message, Object context) { }
        public static void LogError(object message) { }
        public static void LogError(object message, Object context) { }
    }

    public class Time
    {
        public static float deltaTime => throw null;
        public static float unscaledDeltaTime => throw null;
    }

    public sealed class Screen
    {
        public static int width => throw null;
        public static int height => throw null;
    }

    public enum KeyCode { A = 97, D = 100, E, M = 109, Q = 113, S = 115, V = 118, W, RightControl = 305, LeftControl }

    public class Input
    {
        public static Vector3 mousePosition => throw null;
        public static Vector2 mouseScrollDelta => throw null;
        public static bool GetKey(KeyCode key) => throw null;
        public static bool GetMouseButton(int button) => throw null;
    }

    public sealed class SystemInfo
    {
        public static int maxTextureSize => throw null;
        public static string graphicsDeviceName => throw null;
        public static bool SupportsRenderTextureFormat(RenderTextureFormat format) => throw null;
    }

    public sealed class Resources
    {
        public static T Load<T>(string path) where T : Object => throw null;
        public static T[] LoadAll<T>(string path) where T : Object => throw null;
        public static T GetBuiltinResource<T>(string path) where T : Object => throw null;
    }

    public class TextAsset : Object { public byte[] bytes => throw null; }

    public enum FilterMode { Point, Bilinear }
    public enum TextureWrapMode { Clamp = 1 }
    public enum TextureFormat { RGBA32 = 4, RHalf = 15, RGBAHalf = 17, RFloat = 18, RGBAFloat = 20, R8 = 63 }
    public enum RenderTextureFormat { ARGBHalf = 2, ARGBFloat = 11 }
    public enum RenderTextureReadWrite { Linear = 1 }

    public class Texture : Object
    {
        public virtual int width { get; set; }
        public virtual int height { get; set; }
        public TextureWrapMode wrapMode { get; set; }
        public FilterMode filterMode { get; set; }
        public int anisoLevel { get; set; }
    }

    public sealed class Texture2D : Texture
    {
        public Texture2D(int width, int height, TextureFormat textureFormat, bool mipChain, bool linear) { }
        public static Texture2D blackTexture => throw null;
        public void SetPixelData<T>(T[] data, int mipLevel, int sourceDataStartIndex = 0) { }
        public void Apply(bool updateMipmaps, bool makeNoLongerReadable) { }
        public void ReadPixels(Rect source, int destX, int destY, bool recalculateMipMaps) { }
        public Color[] GetPixels(int miplevel = 0) => throw null;
    }

    public class RenderTexture : Texture
    {
        public RenderTexture(int width, int height, int depth, RenderTextureFormat format, RenderTextureReadWrite readWrite) { }
        public static RenderTexture active { get; set; }
        public bool Create() => throw null;
        public bool IsCreated() => throw null;
    }

    public sealed class Shader : Object
    {
        public bool isSupported => throw null;
        public static void SetGlobalTexture(string name, Texture value) { }
        public static void SetGlobalVector(string name, Vector4 value) { }
        public static void SetGlobalMatrix(string name, Matrix4x4 value) { }
    }

    public class Material : Object
    {
        public Material(Shader shader) { }
        public int renderQueue { get; set; }
        public Texture mainTexture { get; set; }
        public void SetFloat(string name, float value) { }
        public void SetVector(string name, Vector4 value) { }
        public void SetTexture(string name, Texture value) { }
    }

    public enum MeshTopology { Triangles }

    public sealed class Mesh : Object
    {
        public Bounds bounds { get; set; }
        public int subMeshCount { get; set; }
        public void Clear() { }
        public void MarkDynamic() { }
        public void SetVertexBufferParams(int vertexCount, params VertexAttributeDescriptor[] attributes) { }
        public void SetIndexBufferParams(int indexCount, IndexFormat format) { }
        public void SetVertexBufferData<T>(T[] data, int dataStart, int meshBufferStart, int count, int stream, MeshUpdateFlags flags) where T : struct { }
        public void SetIndexBufferData<T>(T[] data, int dataStart, int meshBufferStart, int count, MeshUpdateFlags flags) where T : struct { }
        public void SetSubMesh(int index, SubMeshDescriptor desc, MeshUpdateFlags flags) { }
    }

    public struct RenderParams
    {
        public RenderParams(Material mat) => throw null;
        public int layer { get; set; }
    }

    public class Graphics
    {
        public static void Blit(Texture source, RenderTexture dest) { }
        public static void Blit(Texture source, RenderTexture dest, Material mat, int pass) { }
        public static void CopyTexture(Texture src, int srcElement, int srcMip, int srcX, int srcY, int srcWidth, int srcHeight, Texture dst, int dstElement, int dstMip, int dstX, int dstY) { }
        public static void RenderMesh(in RenderParams rparams, Mesh mesh, int submeshIndex, Matrix4x4 objectToWorld, Matrix4x4? prevObjectToWorld = null) { }
    }

    public enum FontStyle { Normal }

    public struct CharacterInfo
    {
        public int advance { get; set; }
        public int minX { get; set; }
        public int maxX { get; set; }
        public int minY { get; set; }
        public int maxY { get; set; }
        public Vector2 uvBottomLeft { get; set; }
        public Vector2 uvBottomRight { get; set; }
        public Vector2 uvTopLeft { get; set; }
        public Vector2 uvTopRight { get; set; }
    }

    public sealed class Font : Object
    {
        public static event Action<Font> textureRebuilt { add { } remove { } }
        public Material material { get; set; }
        public bool GetCharacterInfo(char ch, out CharacterInfo info, int size, FontStyle style) => throw null;
        public void RequestCharactersInTexture(string characters, int size, FontStyle style) { }
    }

    public enum ParticleSystemSimulationSpace { World = 1 }

    public sealed class ParticleSystem : Component
    {
        public struct Particle
        {
            public Vector3 position { get; set; }
            public Vector3 velocity { get; set; }
        }

        public struct MainModule
        {
            public ParticleSystemSimulationSpace simulationSpace { get; set; }
            public int maxParticles { get; set; }
        }

        public MainModule main => throw null;
        public int GetParticles(Particle[] particles) => throw null;
        public void SetParticles(Particle[] particles, int size) { }
    }

    public class AndroidJavaObject : IDisposable
    {
        public ReturnType Call<ReturnType>(string methodName, params object[] args) => throw null;
        public FieldType GetStatic<FieldType>(string fieldName) => throw null;
        public void Dispose() { }
    }

    public class AndroidJavaClass : AndroidJavaObject { public AndroidJavaClass(string className) { } }

    public sealed class GUILayoutOption { }

    public class GUILayout { public static bool Button(string text, params GUILayoutOption[] options) => throw null; }

    public sealed class AddComponentMenu : Attribute { public AddComponentMenu(string menuName) { } }
    public class DefaultExecutionOrder : Attribute { public DefaultExecutionOrder(int order) { } }
    public sealed class DisallowMultipleComponent : Attribute { }
    public sealed class RequireComponent : Attribute { public RequireComponent(Type requiredComponent) { } }
    public class HeaderAttribute : Attribute { public HeaderAttribute(string header) { } }
    public class TooltipAttribute : Attribute { public TooltipAttribute(string tooltip) { } }
    public sealed class RangeAttribute : Attribute { public RangeAttribute(float min, float max) { } }
}

namespace UnityEngine.Events
{
    public delegate void UnityAction();
}

namespace UnityEngine.Rendering
{
    public enum IndexFormat { UInt32 = 1 }
    public enum VertexAttribute { Position, Normal, Color = 3, TexCoord0 }
    public enum VertexAttributeFormat { Float32 }
    [Flags] public enum MeshUpdateFlags { DontValidateIndices = 1, DontRecalculateBounds = 8 }

    public struct VertexAttributeDescriptor
    {
        public VertexAttributeDescriptor(VertexAttribute attribute, VertexAttributeFormat format, int dimension, int stream = 0) { }
    }

    public struct SubMeshDescriptor
    {
        public SubMeshDescriptor(int indexStart, int indexCount, MeshTopology topology = MeshTopology.Triangles) => throw null;
        public Bounds bounds { get; set; }
        public int vertexCount { get; set; }
    }
}
