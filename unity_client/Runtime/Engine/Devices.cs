using UnityEngine;
using UnityEngine.XR;
using Vrflow.Core;

namespace Vrflow
{
    /// <summary>
    /// Reads a mouse and keys, or a headset. The engine's own XR input needs no package beside the XR plug-in.
    /// </summary>
    static class Devices
    {
        // Longer than a slow picture, so that a rumble has no gaps, and short enough to stop with the spray.
        const float PulseSeconds = 0.05f;

        // OpenXR's aim pose. The device's own pose there is the grip, which points well above the barrel.
        static readonly InputFeatureUsage<Vector3> AimPosition = new InputFeatureUsage<Vector3>("PointerPosition");
        static readonly InputFeatureUsage<Quaternion> AimRotation =
            new InputFeatureUsage<Quaternion>("PointerRotation");

        public static Senses Read(Camera eye)
        {
            var senses = new Senses { Aspect = eye.aspect };
            senses.Headset = TryReadHead(out senses.Head);
            if (senses.Headset)
            {
                XRInputSubsystem tracking = Head.subsystem;
                if (tracking != null && Lift != 0
                    && (tracking.GetSupportedTrackingOriginModes() & TrackingOriginModeFlags.Floor) != 0)
                    tracking.TrySetTrackingOriginMode(TrackingOriginModeFlags.Floor);
                (senses.Left, senses.Right) = (Read(XRNode.LeftHand), Read(XRNode.RightHand));
                return senses;
            }
            Vector2 cursor = ReadDesk(ref senses);
            senses.Cursor =
                new System.Numerics.Vector2(2 * cursor.x / Screen.width - 1, 2 * cursor.y / Screen.height - 1);
            return senses;
        }

        public static void Vibrate(bool left, float strength) =>
            InputDevices.GetDeviceAtXRNode(left ? XRNode.LeftHand : XRNode.RightHand)
                .SendHapticImpulse(0, strength, PulseSeconds);

        public static bool TryReadHead(out Rigid head) =>
            TryReadPose(Head, CommonUsages.centerEyePosition, CommonUsages.centerEyeRotation, out head);

        static InputDevice Head => InputDevices.GetDeviceAtXRNode(XRNode.Head);

        /// <summary>Where tracking starts from the head and not the floor, assume a standing user.</summary>
        static float Lift =>
            Head.subsystem?.GetTrackingOriginMode() == TrackingOriginModeFlags.Floor ? 0 : PanelLayout.EyeHeight;

        /// <summary>The mouse and the keys. Returns the cursor's place in pixels.</summary>
        static Vector2 ReadDesk(ref Senses senses)
        {
            var cursor = new Vector2(-1, -1);
#if ENABLE_INPUT_SYSTEM && VRFLOW_INPUT_SYSTEM
            if (UnityEngine.InputSystem.Mouse.current is { } mouse)
            {
                (cursor, senses.Wheel) = (mouse.position.ReadValue(), mouse.scroll.ReadValue().y);
                (senses.LeftButton, senses.RightButton) = (mouse.leftButton.isPressed, mouse.rightButton.isPressed);
                senses.MiddleButton = mouse.middleButton.isPressed;
            }
            if (UnityEngine.InputSystem.Keyboard.current is { } keys)
            {
                senses.Keys.X = Axis(keys.aKey.isPressed, keys.dKey.isPressed);
                senses.Keys.Y = Axis(keys.qKey.isPressed, keys.eKey.isPressed);
                senses.Keys.Z = Axis(keys.sKey.isPressed, keys.wKey.isPressed);
                senses.ControlKey = keys.ctrlKey.isPressed;
                (senses.ViewKey, senses.MuteKey) = (keys.vKey.isPressed, keys.mKey.isPressed);
            }
#elif ENABLE_LEGACY_INPUT_MANAGER
            (cursor, senses.Wheel) =
                (new Vector2(Input.mousePosition.x, Input.mousePosition.y), Input.mouseScrollDelta.y);
            (senses.LeftButton, senses.RightButton) = (Input.GetMouseButton(0), Input.GetMouseButton(1));
            senses.MiddleButton = Input.GetMouseButton(2);
            senses.Keys.X = Axis(Input.GetKey(KeyCode.A), Input.GetKey(KeyCode.D));
            senses.Keys.Y = Axis(Input.GetKey(KeyCode.Q), Input.GetKey(KeyCode.E));
            senses.Keys.Z = Axis(Input.GetKey(KeyCode.S), Input.GetKey(KeyCode.W));
            senses.ControlKey = Input.GetKey(KeyCode.LeftControl) || Input.GetKey(KeyCode.RightControl);
            (senses.ViewKey, senses.MuteKey) = (Input.GetKey(KeyCode.V), Input.GetKey(KeyCode.M));
#endif
            return cursor;
        }

        static float Axis(bool less, bool more) => (more ? 1 : 0) - (less ? 1 : 0);

        static Controller Read(XRNode hand)
        {
            InputDevice device = InputDevices.GetDeviceAtXRNode(hand);
            var controller = new Controller { Aim = Rigid.Identity };
            if (!Pressed(device, CommonUsages.isTracked)) return controller;
            controller.Tracked = TryReadPose(device, AimPosition, AimRotation, out controller.Aim)
                || TryReadPose(device, CommonUsages.devicePosition, CommonUsages.deviceRotation, out controller.Aim);
            device.TryGetFeatureValue(CommonUsages.trigger, out controller.Trigger);
            device.TryGetFeatureValue(CommonUsages.grip, out controller.Squeeze);
            device.TryGetFeatureValue(CommonUsages.primary2DAxis, out Vector2 stick);
            controller.Stick = stick.ToCore();
            controller.Lower = Pressed(device, CommonUsages.primaryButton);
            controller.Upper =
                Pressed(device, CommonUsages.secondaryButton) || Pressed(device, CommonUsages.menuButton);
            return controller;
        }

        static bool Pressed(InputDevice device, InputFeatureUsage<bool> usage) =>
            device.TryGetFeatureValue(usage, out bool pressed) && pressed;

        static bool TryReadPose(
            InputDevice device, InputFeatureUsage<Vector3> at, InputFeatureUsage<Quaternion> turned, out Rigid pose)
        {
            pose = Rigid.Identity;
            if (!device.TryGetFeatureValue(at, out Vector3 position)
                || !device.TryGetFeatureValue(turned, out Quaternion rotation))
                return false;
            // A device reports a rotation of all zeros until it is first tracked.
            pose = Conversions.ToCore(new Vector3(position.x, position.y + Lift, position.z), rotation.normalized);
            return true;
        }
    }
}
