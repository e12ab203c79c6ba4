namespace UnityEngine.XR
{
    public enum XRNode { Head = 3, LeftHand, RightHand }
    public enum TrackingOriginModeFlags { Floor = 2 }

    public struct InputFeatureUsage<T> { public InputFeatureUsage(string usageName) { } }

    public static class CommonUsages
    {
        public static InputFeatureUsage<bool> secondaryButton;
        public static InputFeatureUsage<bool> isTracked, primaryButton, menuButton;
        public static InputFeatureUsage<float> trigger, grip;
        public static InputFeatureUsage<Vector2> primary2DAxis;
        public static InputFeatureUsage<Vector3> centerEyePosition;
        public static InputFeatureUsage<Vector3> devicePosition;
        public static InputFeatureUsage<Quaternion> centerEyeRotation, deviceRotation;
    }

    public struct InputDevice
    {
        public XRInputSubsystem subsystem => throw null;
        public bool SendHapticImpulse(uint channel, float amplitude, float duration = 1) => throw null;
        public bool TryGetFeatureValue(InputFeatureUsage<bool> usage, out bool value) => throw null;
        public bool TryGetFeatureValue(InputFeatureUsage<float> usage, out float value) => throw null;
        public bool TryGetFeatureValue(InputFeatureUsage<Vector2> usage, out Vector2 value) => throw null;
        public bool TryGetFeatureValue(InputFeatureUsage<Vector3> usage, out Vector3 value) => throw null;
        public bool TryGetFeatureValue(InputFeatureUsage<Quaternion> usage, out Quaternion value) => throw null;
    }

    public class InputDevices { public static InputDevice GetDeviceAtXRNode(XRNode node) => throw null; }

    public class XRInputSubsystem
    {
        public bool TrySetTrackingOriginMode(TrackingOriginModeFlags origin) => throw null;
        public TrackingOriginModeFlags GetTrackingOriginMode() => throw null;
        public TrackingOriginModeFlags GetSupportedTrackingOriginModes() => throw null;
    }
}

namespace UnityEngine.InputSystem
{
    public class Mouse
    {
        public static Mouse current => throw null;
        public Controls.Vector2Control position => throw null;
        public Controls.DeltaControl scroll => throw null;
        public Controls.ButtonControl leftButton => throw null;
        public Controls.ButtonControl middleButton => throw null;
        public Controls.ButtonControl rightButton => throw null;
    }

    public class Keyboard
    {
        public static Keyboard current => throw null;
        public Controls.ButtonControl ctrlKey => throw null;
        public Controls.KeyControl aKey => throw null;
        public Controls.KeyControl dKey => throw null;
        public Controls.KeyControl eKey => throw null;
        public Controls.KeyControl mKey => throw null;
        public Controls.KeyControl qKey => throw null;
        public Controls.KeyControl sKey => throw null;
        public Controls.KeyControl vKey => throw null;
        public Controls.KeyControl wKey => throw null;
    }
}

namespace UnityEngine.InputSystem.Controls
{
    public class Vector2Control { public Vector2 ReadValue() => throw null; }
    public class DeltaControl : Vector2Control { }
    public class ButtonControl { public bool isPressed => throw null; }
    public class KeyControl : ButtonControl { }
}
