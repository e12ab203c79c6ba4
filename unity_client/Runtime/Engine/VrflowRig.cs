using UnityEngine;
using Vrflow.Core;

namespace Vrflow
{
    /// <summary>
    /// Stands the user in the scene, with its tools and a menu: by headset and controllers, or else by mouse.
    /// It must be a child of the client's object, with the camera as its own child.
    /// </summary>
    [AddComponentMenu("vrflow/Rig"), DefaultExecutionOrder(-100), DisallowMultipleComponent]
    public sealed class VrflowRig : MonoBehaviour
    {
        public VrflowClient client;
        public Camera eye;
        [Tooltip("Clear the camera to the scene's own background colour.")]
        public bool useSceneBackground = true;

        Presenter presenter;
        Player player;

        void OnEnable()
        {
            if (client == null || eye == null)
            {
                Debug.LogError("vrflow: the rig lacks its client or its camera. Use GameObject > vrflow.", this);
                enabled = false;
            }
            else Application.onBeforeRender += FollowHead;
        }

        void OnDisable()
        {
            Application.onBeforeRender -= FollowHead;
            player?.Leave();
        }

        void Update()
        {
            if (client.Presenter == null) return;
            if (presenter != client.Presenter) player = new Player(presenter = client.Presenter, client.Login);
            Senses senses = Devices.Read(eye);
            player.Update(senses, Time.unscaledDeltaTime);
            Move(transform, player.Origin);
            transform.localScale = new Vector3(player.Size, player.Size, player.Size);
            Move(eye.transform, senses.Head);
            (eye.nearClipPlane, eye.farClipPlane) = (player.NearClip, player.FarClip);
            if (senses.Headset && client.Rumble > 0) Devices.Vibrate(player.LeftHanded, client.Rumble);
            if (!senses.Headset && !eye.stereoEnabled) eye.fieldOfView = player.FieldOfView;
            if (!useSceneBackground) return;
            eye.clearFlags = CameraClearFlags.SolidColor;
            eye.backgroundColor = player.Background.ToUnity();
        }

        // The head is read again just before rendering, when its prediction is newer.
        void FollowHead()
        {
            if (Devices.TryReadHead(out Rigid head)) Move(eye.transform, head);
        }

        static void Move(Transform thing, Rigid pose)
        {
            thing.localPosition = pose.Position.ToUnity();
            thing.localRotation = pose.Rotation.ToUnity();
        }
    }
}
